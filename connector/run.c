#include "connector/run.h"

#include "connector/after.h"
#include "connector/console.h"
#include "connector/due.h"
#include "connector/hooks.h"
#include "connector/ledger_output.h"
#include "connector/plan.h"
#include "connector/publish.h"

#include <string.h>

static void set_text(char **field, const char *text) {
    g_free(*field);
    *field = g_strdup(text);
}

/* Another job under a known name would take the first one's deliveries for its own. */
static bool check_url(const Run *run, char **recorded, const Endpoint *endpoint, GError **error) {
    g_autofree char *url = endpoint_address(endpoint, endpoint->pattern);
    if (*recorded != NULL && strcmp(*recorded, url) != 0 && !run->options->accept_changes) {
        return error_failed(error,
                            "the ledger knows this name with the %s %s, not %s. If it is the same "
                            "feed, run once with --accept-changes; if not, give it another name",
                            endpoint->ssh.side, *recorded, url);
    }
    set_text(recorded, url);
    return true;
}

/* The endpoint that a recorded URL stands for. */
static Endpoint recorded_endpoint(char *url, bool wildcards) {
    Endpoint endpoint = {url};
    endpoint_parse(&endpoint, "/", wildcards, NULL);
    return endpoint;
}

/* Keeps what has been delivered recognisable under the new URLs. */
static void follow_changes(const Run *run, char *old_source, char *old_destination) {
    const Job *job = run->job;
    Endpoint from = recorded_endpoint(old_source, true);
    Endpoint to = recorded_endpoint(old_destination, false);
    /* With the same pattern in another folder, it is the files that have moved. */
    if (g_strcmp0(from.pattern, job->source.pattern) != 0) {
        const char *folder = job->source.folder;
        if (g_str_has_prefix(from.folder, folder)) {
            ledger_inputs_rebase(run->ledger, run->record->id, "", from.folder + strlen(folder));
        } else if (g_str_has_prefix(folder, from.folder)) {
            ledger_inputs_rebase(run->ledger, run->record->id, folder + strlen(from.folder), "");
        }
    }
    ledger_outputs_rebase(run->ledger, run->record->id, to.folder, job->destination.place,
                          job->destination.folder);
    endpoint_clear(&from);
    endpoint_clear(&to);
}

static bool enrol_job(Run *run, GError **error) {
    const Job *job = run->job;
    JobRecord *record = run->record = ledger_job(run->ledger, job->name);
    g_autofree char *old_source = g_strdup(record->source);
    g_autofree char *old_destination = g_strdup(record->destination);
    if (!db_check(run->ledger, error) || !check_url(run, &record->source, &job->source, error) ||
        !check_url(run, &record->destination, &job->destination, error)) {
        g_clear_pointer(&run->record, job_record_free);
        return false;
    }
    set_text(&record->pattern, job->source.pattern);
    set_text(&record->timezone, job->timezone);
    record->offset = job->schedule.offset;
    record->weekdays = job->schedule.weekdays;
    record->due_s = job->schedule.due_s;
    /* A first run that pretended to be in the future must not bar the days until then. */
    bool is_first =
        !run->options->has_dates &&
        (record->first_day == DAY_NONE ||
         record->first_day > MAX(run->today, day_at(clock_now_s(), job->schedule.zone)));
    if (is_first) {
        record->first_day = run->today;
    }
    if (run->options->dry_run || (record->id != 0 && !is_first && !run->options->accept_changes)) {
        return true;
    }
    db_begin(run->ledger);
    ledger_job_save(run->ledger, record);
    if (run->options->accept_changes && old_source != NULL) {
        follow_changes(run, old_source, old_destination);
    }
    run->ledger_failed = !db_commit(run->ledger, error);
    return !run->ledger_failed;
}

static bool open_run(Run *run, GError **error) {
    const Job *job = run->job;
    const RunOptions *options = run->options;
    g_autofree char *folder = workspace_folder(options->state, job->name);
    if ((run->converter = converter_new(&job->shape, job->templates.output, folder, error)) ==
            NULL ||
        (run->ledger = ledger_open(options->state, !options->dry_run, error)) == NULL) {
        return false;
    }
    if (!options->dry_run) {
        run->workspace = workspace_open(options->state, job->name, job->destination.place, error);
    }
    /* The wait for the lock may have been long. */
    run->today = schedule_today(&job->schedule, options->today);
    return (options->dry_run || run->workspace != NULL) && enrol_job(run, error);
}

static void work(Run *run) {
    due_set_scope(run);
    run->source = run->options->open_store(&run->job->source);
    /* Whoever settles a doubt does not mean to resend, or to write off, the rest of that date. */
    if (publish_recover(run) && (run->is_forced || run->options->mark_done)) {
        console_note("%s applied only to what an earlier run left half published",
                     run->is_forced ? "--force" : "--mark-done");
        run->is_forced = false;
        run->is_halted |= run->options->mark_done;
    }

    run_resolve_folders(run);
    g_autofree char *expected = due_expected_name(run);
    g_auto(Scan) scan = {run->job, run->source, run->today, expected};
    if (!run->is_halted && plan_and_deliver(run, &scan)) {
        due_report_missing(run, &scan);
        JobRecord *record = run->record;
        if (!run->options->has_dates) {
            record->last_day = run->today;
            if (record->covered_from == DAY_NONE || run->window.first < record->covered_from) {
                record->covered_from = run->window.first;
            }
        }
        if (!run->options->dry_run) {
            after_run(run);
        }
    }
    if (!run->options->dry_run && !run->ledger_failed) {
        run_sweep(run);
    }
}

static void record_result(Run *run) {
    JobRecord *record = run->record;
    const GPtrArray *errors = run->report.errors;
    record->last_run_s = clock_now_s();
    record->last_exit = report_exit_code(&run->report);
    record->last_success_s =
        record->last_exit == EXIT_OK ? record->last_run_s : record->last_success_s;
    set_text(&record->last_error, errors->len > 0 ? errors->pdata[0] : NULL);
    db_begin(run->ledger);
    ledger_job_save(run->ledger, record);
    run_commit(run, NULL);
}

/* Opens only what it takes to record the result of a job that has run before. */
static void refuse_run(Run *run, const GError *cause) {
    report_error(&run->report, cause);
    run->report.is_usage_error = true;
    const RunOptions *options = run->options;
    g_autofree char *folder = workspace_folder(options->state, run->job->name);
    if (!options->dry_run && g_file_test(folder, G_FILE_TEST_IS_DIR) &&
        (run->ledger = ledger_open(options->state, true, NULL)) != NULL &&
        (run->workspace = workspace_open(options->state, run->job->name, "", NULL)) != NULL) {
        g_autoptr(JobRecord) record = ledger_job(run->ledger, run->job->name);
        run->record = record->id != 0 ? g_steal_pointer(&record) : NULL;
    }
}

ExitCode run_job(const Job *job, const RunOptions *options) {
    g_autoptr(GHashTable) sightings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) versions =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Run run = {job, options, .versions = versions, .is_forced = options->force,
               .sightings = sightings};
    report_init(&run.report, job, options->json, options->dry_run);
    GError *error = NULL;
    if (options->job_error != NULL) {
        refuse_run(&run, options->job_error);
    } else if (open_run(&run, &error)) {
        work(&run);
    } else {
        run_fail(&run, error);
    }
    g_clear_pointer(&run.source, store_free);
    g_clear_pointer(&run.destination, store_free);
    g_clear_pointer(&run.scratch, store_free);
    g_clear_pointer(&run.converter, converter_free);

    if (!options->dry_run) {
        hooks_run(&run);
        if (run.record != NULL && !run.ledger_failed) {
            record_result(&run);
        }
    }
    report_finish(&run.report);
    ExitCode code = report_exit_code(&run.report);
    report_clear(&run.report);
    g_free(run.real_source);
    g_free(run.real_destination);
    job_record_free(run.record);
    db_close(run.ledger);
    workspace_close(run.workspace);
    return code;
}
