#include "transform/header_search.h"

#include "transform/amount.h"
#include "transform/cell_date.h"

#define ROW_NONE SIZE_MAX

/* The form of most rows. */
typedef struct {
    size_t count;
    size_t extent;
} Width;

static size_t typed_cells(const Row *row) {
    size_t typed = 0;
    for (size_t i = 0; i < row->count; i++) {
        Cell cell = cell_trim(row_cell(row, i));
        Amount amount;
        typed += amount_read(cell, '.', &amount) || amount_read(cell, ',', &amount) ||
                 cell_is_date(cell);
    }
    return typed;
}

static bool holds_date(const Row *row) {
    for (size_t i = 0; i < row->count; i++) {
        if (cell_is_date(row_cell(row, i))) {
            return true;
        }
    }
    return false;
}

/* Wide rows weigh more, since a short table may have many lines of details above and below. */
static Width usual_width(const Tokenizer *rows, size_t first) {
    size_t end = tokenizer_row_count(rows);
    size_t widest = 0;
    for (size_t i = first; i < end; i++) {
        widest = MAX(widest, tokenizer_row(rows, i).count);
    }
    struct Tally {
        size_t weight;
        size_t extent;
    };
    g_autofree struct Tally *tallies = g_new0(struct Tally, widest + 1);
    size_t best = 0;
    for (size_t i = first; i < end; i++) {
        Row row = tokenizer_row(rows, i);
        size_t extent = row_extent(&row);
        struct Tally *tally = &tallies[row.count];
        tally->weight += row.stray_quote ? 1 : extent * extent;
        tally->extent = MAX(tally->extent, extent);
        best = tally->weight > tallies[best].weight ? row.count : best;
    }
    return (Width){best, tallies[best].extent};
}

static bool holds_all(const Row *row, const Columns *wanted) {
    if (row->stray_quote || row->count < columns_count(wanted)) {
        return false;
    }
    g_autofree bool *found = g_new0(bool, columns_count(wanted));
    size_t missing = columns_count(wanted);
    for (size_t i = 0; i < row->count && missing > 0; i++) {
        size_t index = columns_first(wanted, row_cell(row, i).data);
        if (index != COLUMN_NONE && !found[index]) {
            found[index] = true;
            missing--;
        }
    }
    return missing == 0;
}

/* A line of details, such as `Date,2025-01-31`, gives way to a later row with the names. */
static size_t find_by_names(const Tokenizer *rows, size_t end, const Columns *wanted) {
    size_t with_date = ROW_NONE;
    for (size_t i = 0; i < end && columns_count(wanted) > 0; i++) {
        Row row = tokenizer_row(rows, i);
        if (!holds_all(&row, wanted)) {
            continue;
        }
        if (!holds_date(&row)) {
            return i;
        }
        with_date = MIN(with_date, i);
    }
    return with_date;
}

static bool spans(const Row *row, Width width) {
    return !row->stray_quote && row_filled(row) * 2 >= width.extent &&
           (row_extent(row) == width.extent ||
            (row->count == width.count && row->count > 2 && row_filled(row) + 1 == width.extent &&
             typed_cells(row) == 0));
}

/* If the first row of the table's width is data, the header is a row of another width above it.
 * Taking that one makes the rows fail by name where they would otherwise be lost as titles. */
static size_t find_by_width(const Tokenizer *rows, Width width, bool has_header) {
    size_t first = 0;
    Row row = tokenizer_row(rows, first);
    while (!spans(&row, width)) {
        if (++first == tokenizer_row_count(rows)) {
            return 0;
        }
        row = tokenizer_row(rows, first);
    }
    if (!has_header) {
        /* Any row could be data, so only lone titles are passed over. */
        size_t titles = 0;
        while (titles < first && (row = tokenizer_row(rows, titles), row_extent(&row) == 1) &&
               row.count == 1 && typed_cells(&row) == 0 && width.extent > 2) {
            titles++;
        }
        return titles;
    }
    for (size_t i = typed_cells(&row) > 0 ? first : 0; i-- > 0;) {
        Row above = tokenizer_row(rows, i);
        if (row_filled(&above) > 1 && typed_cells(&above) == 0) {
            return i;
        }
    }
    return first;
}

static HeaderDoubt doubt_of(const Tokenizer *rows, size_t index, const HeaderSearch *search) {
    Row header = tokenizer_row(rows, index);
    if (typed_cells(&header) > 0) {
        return HEADER_LIKE_DATA;
    }
    size_t rows_below = tokenizer_row_count(rows) - index - 1;
    Row below = tokenizer_row(rows, index + (rows_below > 0));
    if (typed_cells(&below) > 0) {
        return HEADER_CLEAR;
    }
    if (rows_below > 1 && below.line > header.line + 2 - (search->shape.width <= 3)) {
        Row further = tokenizer_row(rows, index + 2);
        if (typed_cells(&further) > 0 && row_filled(&below) == search->shape.width) {
            return HEADER_LIKE_TITLE;
        }
    }
    /* Among rows of mere text, only a blank line or a lone title sets a header apart. */
    Row above = tokenizer_row(rows, index - (index > 0));
    bool follows_closely = above.line + 1 == header.line && above.text[above.starts[0]] != '#';
    bool is_apart = row_filled(&above) == 1 && search->shape.width > 2 &&
                    (index <= search->fitting_rows || above.count == header.count);
    return follows_closely && !is_apart ? HEADER_LIKE_TITLE : HEADER_CLEAR;
}

static void measure(const Tokenizer *rows, size_t index, bool has_header, HeaderSearch *search) {
    enum { TYPED_ROWS = 4 };
    size_t end = tokenizer_row_count(rows);
    Row header = tokenizer_row(rows, index);
    Width below = usual_width(rows, index + (has_header && index + 1 < end));
    /* A column without a name counts if the header has a place for it and rows fill it. */
    size_t width = MAX(row_extent(&header), MIN(below.extent, header.count));
    search->shape = (TableShape){.title_rows = index, .width = width, .usual_count = below.count};
    search->line = header.line;
    for (size_t i = index; i < end; i++) {
        Row row = tokenizer_row(rows, i);
        if (!row.stray_quote && row.count >= width && row_extent(&row) <= width &&
            search->fitting_rows++ < TYPED_ROWS) {
            search->typed_cells += typed_cells(&row);
        }
    }
}

HeaderSearch header_search(const TableRules *rules, const Tokenizer *rows) {
    const CsvInputOptions *options = rules->options;
    bool is_placed = options->skip.is_set;
    size_t index = ROW_NONE;
    if (options->columns == NULL) {
        index = find_by_names(rows, is_placed ? 1 : tokenizer_row_count(rows), rules->wanted);
    }
    HeaderSearch search = {.holds_wanted = index != ROW_NONE};
    if (index == ROW_NONE) {
        index = is_placed ? 0 : find_by_width(rows, usual_width(rows, 0), rules->has_header);
    }
    measure(rows, index, rules->has_header, &search);
    if (!search.holds_wanted && !is_placed && rules->has_header) {
        search.doubt = doubt_of(rows, index, &search);
    }
    return search;
}
