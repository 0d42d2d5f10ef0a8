/* Computes a band by Winograd's method: a block of tiles is transformed, multiplied at each position, and transformed
 * back. Under a dilation a tile's pixels lie that far apart, and neighbouring tiles interleave. */
#include "backends/cpu/layers.h"

/* Transformed at once. From 24 to 60 made no difference on Zen 3; 12 reused the weights too little. */
enum { MOST_WINOGRAD_TILES = 60 };

/* From one position's tiles to the next's. The extra line keeps the positions in different cache sets. */
static int64_t position_stride(int64_t tiles, int64_t channels)
{
    return cr_round_up(tiles * channels, 2 * (int64_t)CR_MAX_LANES) + CR_MAX_LANES;
}

static int64_t tiles_along(const cr_layer *layer, int axis, int64_t pixels)
{
    const int64_t dilation = layer->window.dilation[axis], reach = layer->winograd.tile * dilation;
    return pixels / reach * dilation + CR_MIN(pixels % reach, dilation);
}

static int64_t tile_start(const cr_layer *layer, int axis, int64_t index)
{
    const int64_t dilation = layer->window.dilation[axis];
    return index / dilation * layer->winograd.tile * dilation + index % dilation;
}

int64_t cr_winograd_scratch(const cr_layer *layer, int64_t rows, int64_t columns)
{
    const int64_t tiles = CR_MIN(tiles_along(layer, 0, rows) * tiles_along(layer, 1, columns), MOST_WINOGRAD_TILES),
                  size = layer->winograd.size;
    return (size * size + 1) * (position_stride(tiles, layer->in_channels) + position_stride(tiles, layer->channels));
}

/* The pixels of a square from (top, left) of one image. Those outside it are `elsewhere`. */
static void point_at_square(float **pixels, int size, const int64_t apart[2], const cr_feature_map *map, int64_t top,
                            int64_t left, float *elsewhere)
{
    const int64_t bottom = top + (size - 1) * apart[0], right = left + (size - 1) * apart[1];
    const bool inside = top >= 0 && left >= 0 && bottom < map->size[0] && right < map->size[1];
    const int64_t down = apart[0] * map->stride[0], across = apart[1] * map->stride[1];
    for (int64_t y = 0, row = top * map->stride[0] + left * map->stride[1]; inside && y < size; y++, row += down)
        for (int64_t x = 0; x < size; x++)
            *pixels++ = map->data + row + x * across;
    for (int64_t y = top; !inside && y <= bottom; y += apart[0])
        for (int64_t x = left; x <= right; x += apart[1])
            *pixels++ =
                y >= 0 && y < map->size[0] && x >= 0 && x < map->size[1] ? cr_map_at(map, 0, 0, y, x) : elsewhere;
}

typedef struct {
    const cr_placed_layer *placed;
    const cr_band *band;
    int64_t count, starts[MOST_WINOGRAD_TILES][2]; /* within the band */
    float *inputs, *sums, *zeros;
    int64_t in_stride, out_stride;
} tile_block;

/* Adds one part of the filter to the block's sums. */
static void multiply_part(const tile_block *block, int64_t part)
{
    const cr_placed_layer *placed = block->placed;
    const cr_layer *layer = placed->layer;
    const cr_band *band = block->band;
    const cr_window *w = &placed->window;
    const cr_winograd form = layer->winograd;
    const int64_t positions = (int64_t)form.size * form.size, parts_across = cr_winograd_parts(layer, 1),
                  top = band->y - w->before[0] + part / parts_across * form.taps * w->dilation[0],
                  left = band->x - w->before[1] + part % parts_across * form.taps * w->dilation[1];
    cr_feature_map in = placed->in;
    in.data = cr_map_at(&in, band->image, 0, 0, 0);
    const float *rows[MOST_WINOGRAD_TILES];
    for (int64_t i = 0; i < block->count; i++) {
        float *pixels[36], *transformed = block->inputs + i * layer->in_channels;
        point_at_square(pixels, form.size, w->dilation, &in, top + block->starts[i][0], left + block->starts[i][1],
                        block->zeros);
        placed->kernels->winograd_input(form, transformed, block->in_stride, (const float *const *)pixels,
                                        layer->in_channels);
        rows[i] = transformed;
    }
    const int64_t matrix = cr_layer_matrix_floats(layer, placed->kernels);
    const float *weights = layer->weights + part * positions * matrix + band->first_channel * layer->in_channels;
    for (int64_t position = 0; position < positions; position++) {
        float *sums = block->sums + position * block->out_stride;
        placed->kernels->gemm(
            &(cr_gemm){.inputs = rows,
                       .pixels = block->count,
                       .span_offsets = (const ptrdiff_t[]){position * block->in_stride},
                       .spans = 1,
                       .span_length = layer->in_channels,
                       .channels = band->channels,
                       .weights = weights + position * matrix,
                       .out = sums,
                       .out_pitch = band->channels,
                       .epilogue = {.residual = part > 0 ? sums : NULL, .residual_pitch = band->channels},
                       .prefetch = band->prefetch});
    }
}

void cr_winograd_run(const cr_placed_layer *placed, const cr_band *band, cr_pixels out, const cr_epilogue *epilogue,
                     float *scratch)
{
    const cr_layer *layer = placed->layer;
    const cr_winograd form = layer->winograd;
    const int64_t positions = (int64_t)form.size * form.size, across = tiles_along(layer, 1, band->columns),
                  tiles = across * tiles_along(layer, 0, band->rows), most = MOST_WINOGRAD_TILES;
    const int64_t even_share = cr_round_up(cr_ceil_div(tiles, cr_ceil_div(tiles, most)), 6),
                  at_once = CR_MIN(even_share, CR_MIN(tiles, most));
    tile_block block = {placed, band, .inputs = scratch, .in_stride = position_stride(at_once, layer->in_channels),
                        .out_stride = position_stride(at_once, band->channels)};
    block.sums = block.inputs + positions * block.in_stride;
    float *discard = block.sums + positions * block.out_stride;
    block.zeros = memset(discard + block.out_stride, 0, (size_t)layer->in_channels * sizeof(float));
    const cr_feature_map target = {out.data, .size = {band->rows, band->columns},
                                   .stride = {band->columns * out.pitch, out.pitch}};
    for (int64_t first = 0; first < tiles; first += at_once) {
        block.count = CR_MIN(tiles - first, at_once);
        for (int64_t i = 0; i < block.count; i++) {
            block.starts[i][0] = tile_start(layer, 0, (first + i) / across);
            block.starts[i][1] = tile_start(layer, 1, (first + i) % across);
        }
        for (int64_t part = 0; part < cr_winograd_parts(layer, 0) * cr_winograd_parts(layer, 1); part++)
            multiply_part(&block, part);
        for (int64_t i = 0; i < block.count; i++) {
            float *pixels[16];
            point_at_square(pixels, form.tile, layer->window.dilation, &target, block.starts[i][0], block.starts[i][1],
                            discard);
            placed->kernels->winograd_output(form, pixels, block.sums + i * band->channels, block.out_stride,
                                             band->channels, epilogue);
        }
    }
}
