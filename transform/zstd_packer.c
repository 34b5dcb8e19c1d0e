/* Writes one frame, because some readers stop without a word after the first. */
#include "transform/message.h"
#include "transform/packer.h"

#include <zstd.h>

typedef struct {
    Packer packer;
    ZSTD_CCtx *context;
} ZstdPacker;

static bool zstd_pack(Packer *packer, Cell block, GByteArray *out, GError **error) {
    ZstdPacker *self = (ZstdPacker *)packer;
    if (self->context == NULL) {
        return FAIL_SYSTEM(error, "no memory is left for zstd compression");
    }
    bool ends = block.length == 0;
    ZSTD_inBuffer from = {block.data, block.length, 0};
    size_t unwritten = 0;
    do {
        guint start = out->len;
        g_byte_array_set_size(out, start + (guint)ZSTD_CStreamOutSize());
        ZSTD_outBuffer to = {out->data, out->len, start};
        unwritten =
            ZSTD_compressStream2(self->context, &to, &from, ends ? ZSTD_e_end : ZSTD_e_continue);
        g_byte_array_set_size(out, (guint)to.pos);
        if (ZSTD_isError(unwritten)) {
            return FAIL_SYSTEM(error, "zstd compression failed: %s", ZSTD_getErrorName(unwritten));
        }
    } while (ends ? unwritten > 0 : from.pos < from.size);
    return true;
}

static void zstd_free(Packer *packer) {
    ZSTD_freeCCtx(((ZstdPacker *)packer)->context);
    g_free(packer);
}

Packer *zstd_packer_new(void) {
    ZstdPacker *self = g_new(ZstdPacker, 1);
    *self = (ZstdPacker){{zstd_pack, zstd_free}, ZSTD_createCCtx()};
    if (self->context != NULL) {
        ZSTD_CCtx_setParameter(self->context, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(self->context, ZSTD_c_checksumFlag, 1);
    }
    return &self->packer;
}
