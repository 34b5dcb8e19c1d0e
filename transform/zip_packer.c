#include "transform/message.h"
#include "transform/packer.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct {
    Packer packer;
    struct archive *archive;
    char *member_name; /* until its header is written */
    GByteArray *out;   /* of the call in progress */
} ZipPacker;

static la_ssize_t collect(struct archive *archive, void *context, const void *data, size_t length) {
    (void)archive;
    ZipPacker *self = context;
    if (self->out != NULL) {
        g_byte_array_append(self->out, data, (guint)length);
    }
    return (la_ssize_t)length;
}

/* The member has no time, so that its bytes never change. */
static bool begin_member(ZipPacker *self) {
    g_autofree char *name = g_steal_pointer(&self->member_name);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    bool begun = archive_write_set_format_zip(self->archive) == ARCHIVE_OK &&
                 archive_write_set_options(self->archive, "compression-level=2") == ARCHIVE_OK &&
                 archive_write_set_bytes_per_block(self->archive, 0) == ARCHIVE_OK &&
                 archive_write_open(self->archive, self, NULL, collect, NULL) == ARCHIVE_OK &&
                 archive_write_header(self->archive, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    return begun;
}

static bool add_block(ZipPacker *self, Cell block) {
    if (block.length == 0) {
        return archive_write_close(self->archive) == ARCHIVE_OK;
    }
    return archive_write_data(self->archive, block.data, block.length) == (la_ssize_t)block.length;
}

static bool zip_pack(Packer *packer, Cell block, GByteArray *out, GError **error) {
    ZipPacker *self = (ZipPacker *)packer;
    if (self->archive == NULL) {
        return FAIL_SYSTEM(error, "no memory is left for zip compression");
    }
    self->out = out;
    bool packed = (self->member_name == NULL || begin_member(self)) && add_block(self, block);
    self->out = NULL;
    return packed ||
           FAIL_SYSTEM(error, "zip compression failed: %s", archive_error_string(self->archive));
}

static void zip_free(Packer *packer) {
    ZipPacker *self = (ZipPacker *)packer;
    archive_write_free(self->archive);
    g_free(self->member_name);
    g_free(self);
}

Packer *zip_packer_new(const char *member_name) {
    ZipPacker *self = g_new(ZipPacker, 1);
    *self = (ZipPacker){{zip_pack, zip_free}, archive_write_new(), g_strdup(member_name), NULL};
    return &self->packer;
}
