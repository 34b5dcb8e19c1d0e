#include "connector/lineup.h"

#include "connector/arrivals.h"

#include <string.h>
#include <sys/stat.h>

bool lineup_starts_anew(const Run *run, int64_t id, GPtrArray *group) {
    bool has_new_input = false;
    FOR_EACH (Arrival, arrival, group) {
        has_new_input |= arrival->is_new_input;
    }
    for (int attempt = 0; attempt <= 1 && has_new_input; attempt++) {
        g_autoptr(GPtrArray) inputs = ledger_inputs(run->ledger, id, attempt);
        FOR_EACH (Input, input, inputs) {
            has_new_input &= input->fate >= INPUT_LEAVING;
        }
    }
    return has_new_input;
}

/* A run that was killed has recorded no hash, and then the size has to tell. */
static bool has_whole_copy(const Input *input) {
    struct stat status;
    return input->copy != NULL && stat(input->copy, &status) == 0 &&
           (input->sha256.hex[0] != '\0' ||
            (status.st_size > 0 && status.st_size == input->info.size));
}

static void inherit_copy(Input *input, Input *tried) {
    input->copy = g_steal_pointer(&tried->copy);
    input->sha256 = tried->sha256;
    input->fate = tried->fate == INPUT_CONSUMED ? INPUT_CONSUMED : INPUT_STAYS;
}

typedef struct {
    Run *run;
    Delivery *delivery;
    GHashTable *inputs; /* by path */
    bool has_listed;
    bool has_newcomer; /* a listed input that the delivery has not had before */
    char *gone;        /* an input without which the delivery would lose rows */
    char *dropped;     /* one that was never delivered, and that cannot be any more */
} Roll;

static Input *add_input(Roll *self, const char *path, StoreInfo info) {
    Input *input = input_new(path, info);
    g_ptr_array_add(self->delivery->inputs, input);
    g_hash_table_insert(self->inputs, input->path, input);
    return input;
}

/* An input of the last attempt is no longer at the source. */
static void take_unlisted(Roll *self, Input *tried) {
    const Job *job = self->run->job;
    if (job->pick == PICK_NEWEST && self->has_listed) {
        const Input *listed = self->delivery->inputs->pdata[0];
        if (!has_whole_copy(tried) || tried->fate == INPUT_REJECTED ||
            tried->info.mtime_ns <= listed->info.mtime_ns) {
            return;
        }
        g_hash_table_remove_all(self->inputs);
        g_ptr_array_set_size(self->delivery->inputs, 0);
    } else if (!has_whole_copy(tried) || (tried->fate == INPUT_REJECTED && self->has_listed)) {
        self->dropped = tried->path;
        return;
    } else if (self->has_newcomer && tried->fate != INPUT_CONSUMED) {
        /* The newcomer may be its replacement, or one more part: either guess can be wrong. */
        self->gone = tried->path;
        return;
    }
    inherit_copy(add_input(self, tried->path, tried->info), tried);
}

static void take_tried(Roll *self, GPtrArray *attempt) {
    FOR_EACH (Input, tried, attempt) {
        Input *input = g_hash_table_lookup(self->inputs, tried->path);
        if (input == NULL) {
            take_unlisted(self, tried);
        } else if (info_is_same(input->info, tried->info) &&
                   input->info.mtime_ns != STORE_UNKNOWN) {
            inherit_copy(input, tried);
        }
    }
}

static bool has_newcomer(GPtrArray *group, GPtrArray *sent, GPtrArray *attempt) {
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Input, input, sent) {
        g_hash_table_add(known, input->path);
    }
    FOR_EACH (Input, input, attempt) {
        g_hash_table_add(known, input->path);
    }
    FOR_EACH (Arrival, arrival, group) {
        if (!g_hash_table_contains(known, arrival->path)) {
            return true;
        }
    }
    return false;
}

static int compare_inputs(const void *a, const void *b) {
    return strcmp((*(Input *const *)a)->path, (*(Input *const *)b)->path);
}

static Lineup judge(const Roll *self) {
    Run *run = self->run;
    Delivery *delivery = self->delivery;
    bool is_loss = self->dropped != NULL && delivery->state != DELIVERY_WAITING;
    g_autofree char *dropped = is_loss ? endpoint_path(&run->job->source, self->dropped) : NULL;
    if (delivery->inputs->len == 0) {
        if (!is_loss || run->options->mark_done) {
            return LINEUP_WITHDRAWN;
        }
        delivery->state = DELIVERY_LOST;
        error_failed(&delivery->error,
                     "%s was removed or overwritten before it could be delivered. It is tried "
                     "again only if it comes back",
                     dropped);
        return LINEUP_REFUSED;
    }
    if (self->gone != NULL && !run->is_forced && !run->options->mark_done) {
        g_autofree char *path = endpoint_path(&run->job->source, self->gone);
        g_clear_error(&delivery->error);
        error_failed(
            &delivery->error,
            "the inputs of this date have changed, but the earlier input %s is gone, and "
            "its rows would be lost. Put it back, or deliver without it: --date %s --force",
            path, day_text(delivery->data_date).text);
        return LINEUP_REFUSED;
    }
    if (is_loss) {
        report_warning(&run->report, delivery, "%s was withdrawn; going on without it", dropped);
    }
    return LINEUP_READY;
}

Lineup lineup_inputs(Run *run, Delivery *delivery, GPtrArray *group) {
    g_autoptr(GPtrArray) sent = ledger_inputs(run->ledger, delivery->id, false);
    g_autoptr(GPtrArray) attempt = ledger_inputs(run->ledger, delivery->id, true);
    g_autoptr(GHashTable) inputs = g_hash_table_new(g_str_hash, g_str_equal);
    Roll self = {run, delivery, inputs, group->len > 0, has_newcomer(group, sent, attempt)};
    FOR_EACH (Arrival, arrival, group) {
        Input *input = add_input(&self, arrival->path, arrival->info);
        input->is_listed = true;
        input->is_delivered = arrival->is_delivered;
        if (arrival->is_young && delivery->error == NULL) {
            g_set_error(&delivery->error, CONNECTOR_ERROR, CONNECTOR_ERROR_NOT_READY,
                        "%s%s is still changing", run->job->source.folder, arrival->path);
        }
    }
    take_tried(&self, attempt);
    FOR_EACH (Input, input, sent) {
        if (run->job->pick == PICK_ALL && !g_hash_table_contains(inputs, input->path)) {
            self.gone = input->path;
        }
    }
    g_ptr_array_sort(delivery->inputs, compare_inputs);
    return judge(&self);
}
