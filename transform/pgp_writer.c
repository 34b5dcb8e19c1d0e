#include "transform/message.h"
#include "transform/pgp.h"
#include "transform/pgp_support.h"

#include <pthread.h>

struct PgpWriter {
    pthread_mutex_t lock; /* librnp's keys are not for several threads at once */
    rnp_ffi_t ring;
    GPtrArray *recipients; /* of PgpKey */
    GPtrArray *signers;
};

static void free_key(gpointer key) {
    rnp_key_handle_destroy(key);
}

/* Adds to `keys`, for each key in a file, the subkey that is valid today for `usage`. */
static bool load_keys(PgpWriter *self, const char *setting, const char *path, const char *usage,
                      const char *passphrase, GPtrArray *keys, GError **error) {
    g_autoptr(GPtrArray) fingerprints =
        pgp_ring_import(self->ring, setting, path, keys == self->signers, passphrase, error);
    if (fingerprints == NULL) {
        return false;
    }
    for (guint i = 0; i < fingerprints->len; i++) {
        const char *fingerprint = fingerprints->pdata[i];
        g_autoptr(PgpKey) primary = pgp_ring_find(self->ring, fingerprint);
        PgpKey *usable = NULL;
        bool valid = false;
        if (rnp_key_is_valid(primary, &valid) != RNP_SUCCESS || !valid ||
            rnp_key_get_default_key(primary, usage, 0, &usable) != RNP_SUCCESS || usable == NULL) {
            return FAIL_SETTING(error, "%s: key %s in %s is expired, revoked or unable to %s",
                                setting, fingerprint, path, usage);
        }
        g_ptr_array_add(keys, usable);
    }
    return true;
}

PgpWriter *pgp_writer_new(const PgpOutputOptions *options, GError **error) {
    PgpWriter *self = g_new0(PgpWriter, 1);
    pthread_mutex_init(&self->lock, NULL);
    self->recipients = g_ptr_array_new_with_free_func(free_key);
    self->signers = g_ptr_array_new_with_free_func(free_key);
    bool ok = pgp_ring_create(&self->ring, error);
    for (char **path = options->recipient; ok && *path != NULL; path++) {
        ok = load_keys(self, "destination.pgp.recipient", *path, "encrypt", NULL, self->recipients,
                       error);
    }
    if (ok && options->sign_key != NULL) {
        ok = load_keys(self, "destination.pgp.sign_key", options->sign_key, "sign",
                       options->passphrase, self->signers, error);
    }
    if (!ok) {
        g_clear_pointer(&self, pgp_writer_free);
    }
    return self;
}

void pgp_writer_free(PgpWriter *self) {
    if (self == NULL) {
        return;
    }
    g_ptr_array_unref(self->signers);
    g_ptr_array_unref(self->recipients);
    rnp_ffi_destroy(self->ring);
    pthread_mutex_destroy(&self->lock);
    g_free(self);
}

/* AES-256 with a modification detection code is what every partner's software reads. */
static rnp_result_t configure(PgpWriter *self, rnp_op_encrypt_t operation, bool armoured) {
    rnp_result_t result = rnp_op_encrypt_set_armor(operation, armoured);
    result = result ? result : rnp_op_encrypt_set_cipher(operation, "AES256");
    result = result ? result : rnp_op_encrypt_set_aead(operation, "None");
    result = result ? result : rnp_op_encrypt_set_hash(operation, "SHA256");
    result = result ? result : rnp_op_encrypt_set_compression(operation, "Uncompressed", 0);
    for (guint i = 0; result == RNP_SUCCESS && i < self->recipients->len; i++) {
        result = rnp_op_encrypt_add_recipient(operation, self->recipients->pdata[i]);
    }
    for (guint i = 0; result == RNP_SUCCESS && i < self->signers->len; i++) {
        result = rnp_op_encrypt_add_signature(operation, self->signers->pdata[i], NULL);
    }
    return result;
}

bool pgp_writer_encrypt(PgpWriter *self, Source *content, bool armoured, Sink message,
                        GError **error) {
    PgpPipe pipe;
    rnp_op_encrypt_t operation = NULL;
    pthread_mutex_lock(&self->lock);
    rnp_result_t result = pgp_pipe_open(&pipe, content, message);
    result =
        result ? result : rnp_op_encrypt_create(&operation, self->ring, pipe.input, pipe.output);
    result = result ? result : configure(self, operation, armoured);
    result = result ? result : rnp_op_encrypt_execute(operation);
    rnp_op_encrypt_destroy(operation);
    pthread_mutex_unlock(&self->lock);
    return pgp_pipe_close(&pipe, error) &&
           (result == RNP_SUCCESS ||
            FAIL_SYSTEM(error, "OpenPGP encryption failed: %s", rnp_result_to_string(result)));
}
