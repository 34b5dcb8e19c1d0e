add_library(connector STATIC
    # The job
    endpoint.c job.c job_keys.c job_load.c job_value.c schedule.c
    # What is remembered
    db.c enrol.c history.c ledger.c ledger_delivery.c ledger_output.c workspace.c
    # Finding the work
    arrivals.c due.c lineup.c plan.c recognise.c scan.c settle.c
    # Doing it
    after.c claim.c delivery.c examine.c intake.c marker.c probe.c publish.c run.c run_context.c
    stage.c steps.c wave.c
    # Telling
    console.c delivery_json.c error.c hooks.c json.c metrics.c progress.c report.c)
target_link_libraries(connector PUBLIC transform transport lib::jansson lib::sqlite lib::yaml)

add_executable(dayferry main.c
    commands/calendar.c commands/check.c commands/cli.c commands/expand.c commands/init.c
    commands/keys.c commands/ls.c commands/matches.c commands/render.c commands/run.c
    commands/status.c commands/trust.c commands/watch.c)
target_link_libraries(dayferry PRIVATE connector)
target_compile_definitions(dayferry PRIVATE DAYFERRY_VERSION="${PROJECT_VERSION}")
set_target_properties(dayferry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
