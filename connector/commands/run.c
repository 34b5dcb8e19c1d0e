#include "connector/commands/commands.h"
#include "connector/console.h"
#include "connector/metrics.h"
#include "connector/report.h"

#include <signal.h>

static void interrupt(int number G_GNUC_UNUSED) {
    store_interrupt();
}

/* A second Ctrl-C ends the process at once, which recovery allows for. */
static void stop_cleanly_on_signals(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART}, NULL);
    sigaction(
        SIGINT,
        &(struct sigaction){.sa_handler = interrupt, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)},
        NULL);
}

/* Reports in the usual form, so that a reader of the JSON hears of every job. */
static ExitCode report_bad_job(const Cli *cli, const char *file, const GError *error) {
    Job job = {.name = (char *)file};
    Report report;
    report_init(&report, &job, cli->json, cli->dry_run);
    report_error(&report, error);
    report.is_usage_error = true;
    if (cli->json) {
        report_finish(&report);
    }
    report_clear(&report);
    return EXIT_USAGE;
}

static ExitCode run_one(const Cli *cli, const char *file, const char *source,
                        const char *destination) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Job) job = cli_job(cli, file, source, destination, JOB_NEEDS_ALL, &error);
    if (job == NULL) {
        return report_bad_job(cli, file, error);
    }
    ExitCode code = run_job(job, &cli->run);
    if (cli->metrics != NULL && !cli->dry_run && !metrics_write(cli->state, cli->metrics, &error)) {
        console_error("--metrics: %s", error->message);
        return exit_code_worst(code, EXIT_FAILED);
    }
    return code;
}

ExitCode command_run(const Cli *cli, GError **error) {
    char **arguments = cli->arguments;
    bool has_urls = cli->argument_count == 2 &&
                    !(cli_is_job_file(arguments[0]) && cli_is_job_file(arguments[1]));
    for (char **file = arguments; !has_urls && *file != NULL; file++) {
        if (g_str_has_prefix(*file, "sftp://") ||
            (cli->argument_count > 2 && !cli_is_job_file(*file))) {
            error_usage(error,
                        "give job files, or one SOURCE and one DESTINATION. Put a pattern in "
                        "quotes, so that the shell leaves it alone");
            return EXIT_USAGE;
        }
    }
    stop_cleanly_on_signals();
    if (has_urls) {
        return run_one(cli, NULL, arguments[0], arguments[1]);
    }
    ExitCode code = EXIT_OK;
    for (char **file = arguments; *file != NULL; file++) {
        if (store_is_interrupted()) {
            error_failed(error, "interrupted before %s", *file);
            return exit_code_worst(code, EXIT_FAILED);
        }
        code = exit_code_worst(code, run_one(cli, *file, NULL, NULL));
    }
    return code;
}
