/* Each block is deflated by itself and ends on a byte, so an output keeps only its checksum
 * between blocks and hundreds can be open at once. Together they are one gzip member. */
#include "transform/message.h"
#include "transform/packer.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

typedef struct {
    Packer packer;
    bool started;
    uint32_t crc;
    uint32_t size;
} GzipPacker;

typedef struct {
    struct isal_zstream stream;
    uint8_t level_buffer[ISAL_DEF_LVL1_DEFAULT];
} Deflater;

/* With no history, isa-l hashes the address of its state along with the first bytes, and so its
 * output differs now and then. We store the first byte ourselves and give it that as history. */
static bool deflate_block(Cell block, GByteArray *out, GError **error) {
    guint8 stored[] = {0, 0x01, 0x00, 0xfe, 0xff, (guint8)block.data[0]};
    g_byte_array_append(out, stored, sizeof stored);
    if (block.length == 1) {
        return true;
    }
    guint start = out->len;
    guint room = (guint)(2 * block.length + KIB);
    g_byte_array_set_size(out, start + room);

    g_autofree Deflater *deflater = g_new(Deflater, 1);
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->level_buffer;
    stream->level_buf_size = sizeof deflater->level_buffer;
    stream->flush = SYNC_FLUSH;
    stream->next_in = (uint8_t *)block.data + 1;
    stream->avail_in = (uint32_t)block.length - 1;
    stream->next_out = out->data + start;
    stream->avail_out = room;
    bool done = isal_deflate_set_dict(stream, (uint8_t *)block.data, 1) == COMP_OK &&
                isal_deflate(stream) == COMP_OK && stream->avail_in == 0 && stream->avail_out > 0;
    g_byte_array_set_size(out, start + room - stream->avail_out);
    return done || FAIL_SYSTEM(error, "gzip compression failed");
}

static bool gzip_pack(Packer *packer, Cell block, GByteArray *out, GError **error) {
    static const guint8 timeless_header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    static const guint8 empty_last_block[] = {3, 0};
    GzipPacker *self = (GzipPacker *)packer;
    if (!self->started) {
        g_byte_array_append(out, timeless_header, sizeof timeless_header);
        self->started = true;
    }
    if (block.length == 0) {
        uint32_t trailer[] = {GUINT32_TO_LE(self->crc), GUINT32_TO_LE(self->size)};
        g_byte_array_append(out, empty_last_block, sizeof empty_last_block);
        g_byte_array_append(out, (const guint8 *)trailer, sizeof trailer);
        return true;
    }
    self->crc = crc32_gzip_refl(self->crc, (const unsigned char *)block.data, block.length);
    self->size += (uint32_t)block.length;
    return deflate_block(block, out, error);
}

static void gzip_free(Packer *packer) {
    g_free(packer);
}

Packer *gzip_packer_new(void) {
    GzipPacker *self = g_new0(GzipPacker, 1);
    self->packer = (Packer){gzip_pack, gzip_free};
    return &self->packer;
}
