#include "connector/arrivals.h"

#include "connector/console.h"
#include "connector/ledger_output.h"
#include "connector/probe.h"
#include "connector/settle.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Run *run;
    GPtrArray *unfinished;
    GPtrArray *arrivals;
    char *state_folder; /* ends in `/`; NULL unless the source is on this machine */
    Matcher *bad_rows;  /* takes the files that bad rows go to; NULL likewise */
} Finder;

static bool is_dated(const Run *run) {
    return matcher_is_dated(run->job->schedule.matcher);
}

static InputRecord record_of(const Finder *self, const char *path, InputSet set) {
    const Run *run = self->run;
    bool can_exist = set == INPUTS_SENT || (set == INPUTS_TRIED ? self->unfinished->len > 0
                                                                : run->job->pick == PICK_NEWEST);
    return can_exist ? ledger_input(run->ledger, run->record->id, path, set) : (InputRecord){0};
}

/* Whether another file at the path of `record` is one more input, as opposed to its correction. */
static bool is_spent(const Run *run, const InputRecord *record, bool is_attempt) {
    if (record->fate == INPUT_CONSUMED) {
        return !is_dated(run); /* a mailbox corrects a dated name as any other server does */
    }
    /* We would have removed an input that was read whole, had its destination been ready. */
    return record->fate >= INPUT_LEAVING ||
           (is_attempt && job_removes_inputs(run->job) && !job_merges_inputs(run->job) &&
            record->fate == INPUT_STAYS && record->state == DELIVERY_FAILED &&
            record->sha256.hex[0] != '\0');
}

/* A mailbox gives a file only once, so that one is not read on suspicion. */
static bool may_be_touched(const Run *run, const InputRecord *record, StoreInfo info) {
    return record->sha256.hex[0] != '\0' && record->fate != INPUT_CONSUMED &&
           record->info.size == info.size &&
           (record->fate < INPUT_LEAVING || is_dated(run) || info_is_same(record->info, info));
}

static bool is_same_file(const InputRecord *record, StoreInfo info) {
    return record->delivery != 0 && info_is_same(record->info, info);
}

/* What has been delivered keeps its days and its grouping, whatever has changed in the job since.
 */
static void place(const Run *run, Arrival *arrival, const InputRecord *sent,
                  const InputRecord *tried) {
    const InputRecord *known = arrival->is_delivered                                  ? sent
                               : !is_dated(run) && is_same_file(tried, arrival->info) ? tried
                                                                                      : NULL;
    if (known != NULL) {
        arrival->name_days = known->name_days;
        arrival->run_day = known->run_day;
    } else if (!is_dated(run)) {
        arrival->name_days = (DayRange){run->today, run->today};
        arrival->run_day = run->today;
    }
    bool was_sent = sent->delivery != 0 && !arrival->is_new_input &&
                    sent->name_days.first == arrival->name_days.first;
    arrival->is_alone = was_sent ? sent->is_alone : job_delivers_each_input(run->job);
    arrival->data_date = was_sent && !run->is_forced
                             ? sent->data_date
                             : (Day)(arrival->name_days.first + run->job->schedule.offset);
}

/* `is_verified` says that its hash is the delivered one. */
static void compare(const Finder *self, Arrival *arrival, bool is_verified) {
    const Run *run = self->run;
    StoreInfo info = arrival->info;
    InputRecord sent = record_of(self, arrival->path, INPUTS_SENT);
    InputRecord tried = record_of(self, arrival->path, INPUTS_TRIED);
    InputRecord former = record_of(self, arrival->path, INPUTS_FORMER);
    if (tried.delivery < sent.delivery) {
        tried = (InputRecord){0};
    }
    bool is_retry = is_same_file(&tried, info);
    arrival->is_delivered =
        is_verified ||
        (is_same_file(&sent, info) && info.mtime_ns != STORE_UNKNOWN && sent.fate != INPUT_REMOVED);
    arrival->delivery = arrival->is_delivered ? sent.delivery : MAX(sent.delivery, tried.delivery);
    arrival->is_settled = arrival->is_delivered && sent.state == DELIVERY_DONE;
    arrival->is_former = !arrival->is_delivered && is_same_file(&former, info);
    arrival->is_new_input =
        !arrival->is_delivered && !is_retry &&
        (tried.delivery != 0 ? is_spent(run, &tried, true) : is_spent(run, &sent, false));
    arrival->is_suspect = !arrival->is_delivered && !arrival->is_former &&
                          (may_be_touched(run, &sent, info) || may_be_touched(run, &former, info) ||
                           (!is_retry && may_be_touched(run, &tried, info)));
    place(run, arrival, &sent, &tried);
}

static bool is_state_file(const Finder *self, const char *path) {
    if (self->state_folder == NULL || !g_str_has_prefix(path, self->state_folder)) {
        return false;
    }
    path += strlen(self->state_folder);
    return g_str_has_prefix(path, LEDGER_FILE) || g_str_has_prefix(path, WORKSPACES_FOLDER "/");
}

static bool is_our_own(const Finder *self, const char *relative) {
    const Run *run = self->run;
    const Endpoint *source = &run->job->source;
    g_autofree char *path = endpoint_path(source, relative);
    g_autofree char *output = run_source_as_destination(run, relative);
    Match match;
    return is_state_file(self, path) ||
           (self->bad_rows != NULL && matcher_match(self->bad_rows, path, 0, &match)) ||
           ledger_was_moved(run->ledger, run->record->id, path) ||
           (strcmp(source->place, run->job->destination.place) == 0 &&
            ledger_is_output(run->ledger, run->record->id, source->place, output));
}

static bool wants_folder(void *context, DayRange run_days) {
    const Finder *self = context;
    Run *run = self->run;
    FOR_EACH (Delivery, delivery, self->unfinished) {
        if (day_range_holds(run_days, delivery->run_day)) {
            return true;
        }
    }
    /* A folder is not opened to count what it holds, and stands for one file. */
    run->report.left_behind +=
        !run->options->has_dates && run_days.last < run->window.first &&
        !ledger_covers(run->ledger, run->record->id,
                       (DayRange){schedule_name_day(&run->job->schedule, run_days.first),
                                  schedule_name_day(&run->job->schedule, run_days.last)});
    return !day_range_is_empty(day_range_overlap(run_days, run->window));
}

static int compare_name_day(const void *day, const void *delivery) {
    return *(const Day *)day - (*(Delivery *const *)delivery)->name_days.first;
}

static bool is_in_window(const Finder *self, Match match) {
    return !day_range_is_empty(day_range_overlap(match.run_days, self->run->window)) ||
           (self->unfinished->len > 0 &&
            bsearch(&match.name_days.first, self->unfinished->pdata, self->unfinished->len,
                    sizeof(void *), compare_name_day) != NULL);
}

static void count_if_left_behind(const Finder *self, const char *path, Match match) {
    Run *run = self->run;
    if (run->options->has_dates || match.run_days.last >= run->window.first ||
        ledger_input(run->ledger, run->record->id, path, INPUTS_SENT).delivery != 0) {
        return;
    }
    bool was_passed_over = run->job->pick == PICK_NEWEST &&
                           ledger_covers(run->ledger, run->record->id, match.name_days);
    run->report.left_behind += !was_passed_over && !is_our_own(self, path);
}

static size_t on_file(void *context, const char *path, StoreInfo info, Match match) {
    Finder *self = context;
    Run *run = self->run;
    if (!is_in_window(self, match)) {
        count_if_left_behind(self, path, match);
        return 0;
    }
    size_t size = strlen(path) + 1;
    g_autofree Arrival *arrival = g_malloc(sizeof(Arrival) + size);
    *arrival = (Arrival){info, match.name_days, match.run_days.first};
    memcpy(arrival->path, path, size);
    compare(self, arrival, false);
    /* An undated file's date is open until it is known whether the file has changed. */
    if ((is_dated(run) || !arrival->is_suspect) &&
        !run_has_date(run, arrival->data_date, arrival->name_days)) {
        if (run_has_date(run, (Day)(arrival->name_days.first + run->job->schedule.offset),
                         arrival->name_days)) {
            console_warning("%s was delivered under %s, with another offset; --force moves it",
                            path, day_text(arrival->data_date).text);
        }
        return 0;
    }
    if (arrival->is_settled && arrival->is_alone && !run->is_forced) {
        run->report.outcomes[OUTCOME_UNCHANGED]++;
    } else if (arrival->is_delivered || !is_our_own(self, path)) {
        g_ptr_array_add(self->arrivals, g_steal_pointer(&arrival));
        return sizeof(Arrival) + size;
    }
    return 0;
}

static void keep_touched(const Finder *self, const Probe *probe) {
    const Run *run = self->run;
    Arrival *arrival = probe->subject;
    bool is_delivered = false;
    for (InputSet set = 0; set < INPUT_SET_COUNT; set++) {
        InputRecord record = record_of(self, arrival->path, set);
        if (!may_be_touched(run, &record, arrival->info) ||
            !probe_has_hash(probe, record.sha256.hex)) {
            continue;
        }
        if (record.fate >= INPUT_LEAVING) { /* it has been put back */
            record.fate = job_removes_inputs(run->job) ? INPUT_OWED : INPUT_STAYS;
        }
        ledger_input_update(run->ledger, record.delivery, set, arrival->path, arrival->info,
                            record.fate);
        is_delivered |= set == INPUTS_SENT;
    }
    compare(self, arrival, is_delivered);
}

/* Reads the suspects, so that a file that was only touched never reaches the destination. */
static bool clear_suspects(const Finder *self, GError **error) {
    Run *run = self->run;
    g_autoptr(GPtrArray) probes = probes_new();
    FOR_EACH (Arrival, arrival, self->arrivals) {
        if (arrival->is_suspect && !arrival->is_young) {
            Probe *probe =
                probes_add(probes, endpoint_path(&run->job->source, arrival->path), arrival, NULL);
            probe->wants_hash = true;
            probe->info = arrival->info;
        }
    }
    if (probes->len == 0) {
        return true;
    }
    probes_hash(probes, run->source);
    db_begin(run->ledger);
    FOR_EACH (Probe, probe, probes) {
        if (probe->error != NULL) {
            /* Taking it as changed could send the same rows again. */
            ((Arrival *)probe->subject)->is_young = true;
            run_fail(run, g_steal_pointer(&probe->error));
        }
        keep_touched(self, probe);
    }
    return db_commit(run->ledger, error);
}

static int compare_arrivals(const void *left, const void *right) {
    const Arrival *a = *(Arrival *const *)left;
    const Arrival *b = *(Arrival *const *)right;
    if (a->name_days.first != b->name_days.first) {
        return a->name_days.first - b->name_days.first;
    }
    return a->is_alone != b->is_alone ? a->is_alone - b->is_alone : strcmp(a->path, b->path);
}

/* Drops what a reconnect has repeated, and what has turned out to be old or of another date. */
static GPtrArray *put_in_order(const Run *run, GPtrArray *arrivals) {
    g_ptr_array_sort(arrivals, compare_arrivals);
    gsize count;
    g_autofree Arrival **sorted = (Arrival **)g_ptr_array_steal(arrivals, &count);
    const char *previous = "";
    for (size_t i = 0; i < count; i++) {
        if (strcmp(sorted[i]->path, previous) != 0 && !sorted[i]->is_former &&
            run_has_date(run, sorted[i]->data_date, sorted[i]->name_days)) {
            previous = sorted[i]->path;
            g_ptr_array_add(arrivals, sorted[i]);
        } else {
            g_free(sorted[i]);
        }
    }
    return g_ptr_array_ref(arrivals);
}

static void on_changed(void *context, Arrival *arrival) {
    compare(context, arrival, false);
}

GPtrArray *arrivals_find(Run *run, Scan *scan, GPtrArray *unfinished, GError **error) {
    const Job *job = run->job;
    g_autoptr(GPtrArray) arrivals = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *state_folder = NULL;
    g_autoptr(Matcher) bad_rows = NULL;
    if (!endpoint_is_remote(&job->source)) {
        state_folder = g_strconcat(run->options->state, "/", NULL);
        const char *to = job->shape.transform.bad_rows.to;
        g_autoptr(Template) template = to != NULL ? template_new(to, NULL) : NULL;
        g_autofree char *outline = template != NULL ? template_outline(template) : NULL;
        bad_rows = outline != NULL ? matcher_new(outline, NULL) : NULL;
    }
    Finder self = {run, unfinished, arrivals, state_folder, bad_rows};
    scan->context = &self;
    scan->wants_folder = wants_folder;
    scan->on_file = on_file;

    db_begin_reading(run->ledger);
    bool ok = scan_run(scan, error);
    scan->context = NULL;
    if (!db_commit(run->ledger, ok ? error : NULL) || !ok) {
        return NULL;
    }
    if (!run->options->dry_run && (!settle_arrivals(run, arrivals, on_changed, &self, error) ||
                                   !clear_suspects(&self, error))) {
        return NULL;
    }
    return db_check(run->ledger, error) ? put_in_order(run, arrivals) : NULL;
}
