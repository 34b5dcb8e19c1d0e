/* The contract of store.h, for any store: store_suite KEY=VALUE... LOCAL_ROOT
 *
 * Results are checked in LOCAL_ROOT, the folder in which the store's relative paths start. */
#include "tests/unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/transport/settings.h"

enum { LARGE_BYTES = 3 * 1024 * 1024 + 17, MANY = 150 };

static SftpOptions options;
static Store *store;
static char noise[LARGE_BYTES];

static void succeed(StoreRequest *request) {
    g_autoptr(GError) error = NULL;
    bool succeeded = store_wait(request, NULL, &error);
    assert_no_error(error);
    assert_true(succeeded);
}

static int failure_of(StoreRequest *request, const char *path) {
    g_autoptr(GError) error = NULL;
    assert_false(store_wait(request, NULL, &error));
    assert_error_says(error, path);
    return error->code;
}

static void plant(const char *path, const char *data, size_t length) {
    g_autofree char *folder = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(folder, 0755), 0);
    assert_true(g_file_set_contents_full(path, data, (gssize)length, 0, 0644, NULL));
}

static void assert_holds(const char *path, const char *data, size_t length) {
    g_autofree char *found = NULL;
    gsize found_length = 0;
    assert_true(g_file_get_contents(path, &found, &found_length, NULL));
    assert_int_equal(found_length, length);
    assert_true(memcmp(found, data, length) == 0);
}

static bool exists(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static StoreRequest *upload(const char *path, const char *data, size_t length) {
    StoreWriter *writer = store_writer_open(store, path);
    store_writer_write(writer, data, length, NULL);
    return store_writer_close(writer);
}

static void assert_reads(StoreReader *reader, const char *expected, size_t expected_length) {
    size_t total = 0;
    size_t length = 0;
    do {
        const void *data = NULL;
        g_autoptr(GError) error = NULL;
        store_reader_next(reader, &data, &length, &error);
        assert_no_error(error);
        assert_true(total + length <= expected_length);
        assert_true(length == 0 || memcmp(data, expected + total, length) == 0);
        total += length;
    } while (length > 0);
    assert_int_equal(total, expected_length);
    store_reader_close(reader);
}

static void files_of_awkward_sizes_go_both_ways(G_GNUC_UNUSED void **state) {
    const size_t sizes[] = {LARGE_BYTES, 0, 1, 32767, 32768, 32769, 130048, 262144};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        succeed(upload("sizes/file", noise, sizes[i]));
        assert_holds("sizes/file", noise, sizes[i]);
        assert_reads(store_reader_open(store, "sizes/file", 0, (int64_t)sizes[i]), noise, sizes[i]);
    }
    succeed(store_sync(store));
}

static void only_the_end_of_file_ends_a_read(G_GNUC_UNUSED void **state) {
    const int64_t size = 300000;
    plant("guess/file", noise, size);
    const int64_t guesses[] = {STORE_UNKNOWN, 0, 1, size - 1, size + 1, 10 * size};
    const int64_t offsets[] = {0, 70001, size};
    for (size_t i = 0; i < G_N_ELEMENTS(guesses) * G_N_ELEMENTS(offsets); i++) {
        int64_t offset = offsets[i % G_N_ELEMENTS(offsets)];
        assert_reads(
            store_reader_open(store, "guess/file", offset, guesses[i / G_N_ELEMENTS(offsets)]),
            noise + offset, size - offset);
    }
}

static void many_files_are_under_way_at_once(G_GNUC_UNUSED void **state) {
    char paths[MANY][32];
    StoreRequest *requests[MANY];
    StoreReader *readers[MANY];
    for (int i = 0; i < MANY; i++) {
        g_snprintf(paths[i], sizeof paths[i], "many/%d/deep/%d", i % 10, i);
        requests[i] = upload(paths[i], noise + i, 20000);
    }
    for (int i = 0; i < MANY; i++) {
        succeed(requests[i]);
        assert_holds(paths[i], noise + i, 20000);
    }
    for (int i = 0; i < MANY; i++) {
        readers[i] = store_reader_open(store, paths[i], 0, 20000);
    }
    for (int i = 0; i < MANY; i++) {
        if (i % 7 == 0) {
            store_reader_close(readers[i]);
        } else {
            assert_reads(readers[i], noise + i, 20000);
        }
    }
}

static void *write_in_pieces(void *writer) {
    bool succeeded = true;
    for (size_t done = 0, step = 1; done < 500000; done += step, step = step * 3 % 9973) {
        succeeded &= store_writer_write(writer, noise + done, MIN(step, 500000 - done), NULL);
    }
    return succeeded ? writer : NULL;
}

static void writers_are_fed_from_other_threads(G_GNUC_UNUSED void **state) {
    const char *const paths[3] = {"threads/a", "threads/b", "threads/c"};
    StoreWriter *writers[3];
    pthread_t threads[3] = {0};
    size_t limit = store_writer_limit(store, NULL);
    size_t count = MIN(limit, G_N_ELEMENTS(paths));
    assert_true(count >= 1);
    for (size_t i = 0; i < count; i++) {
        writers[i] = store_writer_open(store, paths[i]);
        pthread_create(&threads[i], NULL, write_in_pieces, writers[i]);
    }
    succeed(store_stat(store, "."));
    for (size_t i = 0; i < count; i++) {
        void *outcome = NULL;
        pthread_join(threads[i], &outcome);
        assert_non_null(outcome);
        succeed(store_writer_close(writers[i]));
        assert_holds(paths[i], noise, 500000);
    }
}

static void a_listing_gives_each_plain_name_once(G_GNUC_UNUSED void **state) {
    g_autoptr(GHashTable) unseen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < 3 * MANY; i++) {
        g_autofree char *path = g_strdup_printf("list/.a b*é%d", i);
        plant(path, "", 0);
        g_hash_table_add(unseen, g_path_get_basename(path));
    }
    plant("list/folder/inner", "", 0);
    g_hash_table_add(unseen, g_strdup("folder"));
    StoreListing *listing = store_listing_open(store, "list");
    const StoreEntry *entry = NULL;
    g_autoptr(GError) error = NULL;
    while (store_listing_next(listing, &entry, &error) && entry != NULL) {
        assert_int_equal(entry->info.kind, entry->name[0] == 'f' ? STORE_FOLDER : STORE_FILE);
        assert_true(g_hash_table_remove(unseen, entry->name));
    }
    store_listing_close(listing);
    assert_no_error(error);
    assert_int_equal(g_hash_table_size(unseen), 0);
    store_listing_close(store_listing_open(store, "list"));
}

static void stat_gives_kind_size_and_time(G_GNUC_UNUSED void **state) {
    plant("stat/file", noise, 1234);
    const struct timespec times[] = {{1700000000, 0}, {1700000000, 0}};
    assert_int_equal(utimensat(AT_FDCWD, "stat/file", times, 0), 0);
    StoreInfo info;
    assert_true(store_wait(store_stat(store, "stat"), &info, NULL));
    assert_int_equal(info.kind, STORE_FOLDER);
    assert_true(store_wait(store_stat(store, "stat/file"), &info, NULL));
    assert_int_equal(info.kind, STORE_FILE);
    if (g_getenv("SERVER_MISREPORTS") == NULL) {
        assert_int_equal(info.size, 1234);
        assert_int_equal(info.mtime_ns, 1700000000 * (int64_t)1000000000);
    }
}

static void what_is_absent_is_not_found(G_GNUC_UNUSED void **state) {
    assert_int_equal(failure_of(store_stat(store, "no/file"), "no/file"), STORE_ERROR_NOT_FOUND);
    assert_int_equal(failure_of(store_remove(store, "nil"), "nil"), STORE_ERROR_NOT_FOUND);
    g_autoptr(GError) error = NULL;
    StoreReader *reader = store_reader_open(store, "nil", 0, STORE_UNKNOWN);
    assert_false(store_reader_next(reader, &(const void *){NULL}, &(size_t){0}, &error));
    store_reader_close(reader);
    assert_true(g_error_matches(error, STORE_ERROR, STORE_ERROR_NOT_FOUND));
    g_clear_error(&error);
    StoreListing *listing = store_listing_open(store, "nil");
    assert_false(store_listing_next(listing, &(const StoreEntry *){NULL}, &error));
    store_listing_close(listing);
    assert_true(g_error_matches(error, STORE_ERROR, STORE_ERROR_NOT_FOUND));
}

static void a_rename_replaces_only_when_asked(G_GNUC_UNUSED void **state) {
    plant("move/new", "new", 3);
    plant("move/old", "old", 3);
    if (g_getenv("SERVER_OVERWRITES") == NULL) {
        failure_of(store_rename(store, "move/new", "move/old", false), "move/new to move/old");
    }
    failure_of(store_rename(store, "move/nil", "move/old", true), "move/nil");
    assert_holds("move/old", "old", 3);
    succeed(store_rename(store, "move/new", "move/old", true));
    succeed(store_rename(store, "move/old", "move/free", false));
    assert_holds("move/free", "new", 3);
    succeed(store_remove(store, "move/free"));
    assert_int_equal(rmdir("move"), 0);
}

static void only_our_empty_folders_are_pruned(G_GNUC_UNUSED void **state) {
    assert_int_equal(mkdir("theirs", 0755), 0);
    succeed(store_make_folder(store, "theirs"));
    succeed(store_make_folder(store, "theirs/a/b/c"));
    assert_true(exists("theirs/a/b/c"));
    succeed(upload("ours/full/file", "x", 1));
    succeed(upload("ours/emptied/file", "x", 1));
    succeed(store_remove(store, "ours/emptied/file"));
    succeed(store_prune(store));
    assert_true(exists("theirs") && exists("ours/full/file"));
    assert_false(exists("theirs/a") || exists("ours/emptied"));
    succeed(upload("ours/emptied/again", "x", 1));
}

static void a_file_in_the_way_fails_the_write(G_GNUC_UNUSED void **state) {
    plant("blocked/file", "x", 1);
    failure_of(store_make_folder(store, "blocked/file"), "blocked/file");
    failure_of(upload("blocked/file/below", noise, 100000), "blocked/file/below");
    assert_holds("blocked/file", "x", 1);
}

static void an_abandoned_writer_leaves_the_store_usable(G_GNUC_UNUSED void **state) {
    StoreWriter *writer = store_writer_open(store, "abandoned");
    assert_true(store_writer_write(writer, noise, LARGE_BYTES, NULL));
    succeed(store_writer_abandon(writer));
    succeed(upload("abandoned", "whole", 5));
    assert_holds("abandoned", "whole", 5);
}

int main(G_GNUC_UNUSED int count, char **words) {
    words = settings_parse(words + 1, &options);
    if (words[0] == NULL || chdir(words[0]) != 0) {
        return 2;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < sizeof noise; i++) {
        noise[i] = (char)g_rand_int(random);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_awkward_sizes_go_both_ways),
        cmocka_unit_test(only_the_end_of_file_ends_a_read),
        cmocka_unit_test(many_files_are_under_way_at_once),
        cmocka_unit_test(writers_are_fed_from_other_threads),
        cmocka_unit_test(a_listing_gives_each_plain_name_once),
        cmocka_unit_test(stat_gives_kind_size_and_time),
        cmocka_unit_test(what_is_absent_is_not_found),
        cmocka_unit_test(a_rename_replaces_only_when_asked),
        cmocka_unit_test(only_our_empty_folders_are_pruned),
        cmocka_unit_test(a_file_in_the_way_fails_the_write),
        cmocka_unit_test(an_abandoned_writer_leaves_the_store_usable),
    };
    store = settings_open_store(&options);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    store_free(store);
    return failures;
}
