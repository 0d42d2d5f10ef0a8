/* A dense layer by Winograd's method (see kernels/winograd.h). In the transformed domain a convolution is one GEMM for
 * each of the size x size positions, with a row for each tile. A block of tiles goes through all three stages while it
 * is in L2:
 *
 *     input squares  ->  inputs[position][tile][in channel]
 *                        x weights[position]               ->  sums[position][tile][channel]  ->  output squares
 *
 * A filter with more taps than the form is cut into square parts. Each part transforms its own shifted inputs, and adds
 * to the same sums. Under a dilation a tile's pixels lie that far apart, and neighbouring tiles interleave. */
#include "backends/cpu/convolution.h"

/* Transformed at once. From 24 to 60 made no difference on Zen 3; 12 reused the weights too little. */
enum { MOST_WINOGRAD_TILES = 60, LARGEST_WINOGRAD_SIZE = 6 };

/* From one position's tiles to the next's. The extra line keeps the positions in different cache sets. */
static int64_t position_stride(int64_t tiles, int64_t channels)
{
    return cr_round_up(tiles * channels, 2 * (int64_t)CR_MAX_LANES) + CR_MAX_LANES;
}

static int64_t tiles_along(const cr_layer *layer, int axis, int64_t pixels)
{
    const int64_t dilation = layer->window.dilation[axis], reach = layer->packed.winograd.tile * dilation;
    return pixels / reach * dilation + CR_MIN(pixels % reach, dilation);
}

static int64_t tile_start(const cr_layer *layer, int axis, int64_t index)
{
    const int64_t dilation = layer->window.dilation[axis];
    return index / dilation * layer->packed.winograd.tile * dilation + index % dilation;
}

/* The GEMM's own, the inputs and sums of every position, and room of one more for a pixel of zeros and one to discard.
 */
int64_t cr_winograd_scratch(const cr_layer *layer, int64_t rows, int64_t columns)
{
    const int64_t tiles = CR_MIN(tiles_along(layer, 0, rows) * tiles_along(layer, 1, columns), MOST_WINOGRAD_TILES);
    const int64_t size = layer->packed.winograd.size;
    return cr_gemm_scratch(layer->packed.gemm, layer->in_channels) +
           (size * size + 1) * (position_stride(tiles, layer->in_channels) + position_stride(tiles, layer->channels));
}

/* The pixels of a square from (top, left) of the map's first image. Those outside the map are `elsewhere`. */
static void point_at_square(float **pixels, int size, const int64_t apart[2], const cr_feature_map *map, int64_t top,
                            int64_t left, float *elsewhere)
{
    const int64_t bottom = top + (size - 1) * apart[0], right = left + (size - 1) * apart[1];
    if (top >= 0 && left >= 0 && bottom < map->size[0] && right < map->size[1]) {
        float *corner = cr_map_at(map, 0, 0, top, left);
        const int64_t down = apart[0] * map->stride[0], across = apart[1] * map->stride[1];
        for (int64_t y = 0; y < size; y++)
            for (int64_t x = 0; x < size; x++)
                *pixels++ = corner + y * down + x * across;
        return;
    }
    for (int64_t y = top; y <= bottom; y += apart[0]) {
        for (int64_t x = left; x <= right; x += apart[1]) {
            const bool inside = y >= 0 && y < map->size[0] && x >= 0 && x < map->size[1];
            *pixels++ = inside ? cr_map_at(map, 0, 0, y, x) : elsewhere;
        }
    }
}

typedef struct {
    const cr_placed_layer *placed;
    const cr_band *band;
    int64_t count, starts[MOST_WINOGRAD_TILES][2]; /* within the band */
    float *gemm_scratch, *inputs, *sums, *zeros, *discarded;
    int64_t in_stride, out_stride; /* from one position to the next */
} tile_block;

/* For the part of the filter whose first tap is `down` rows and `across` columns from the filter's own. */
static void transform_inputs(const tile_block *block, int64_t down, int64_t across)
{
    const cr_placed_layer *placed = block->placed;
    const cr_window *w = &placed->window;
    const cr_winograd form = placed->layer->packed.winograd;
    const int64_t top = block->band->y - w->before[0] + down * w->dilation[0];
    const int64_t left = block->band->x - w->before[1] + across * w->dilation[1];
    cr_feature_map image = placed->in;
    image.data += block->band->image * image.batch_stride;
    for (int64_t i = 0; i < block->count; i++) {
        float *pixels[LARGEST_WINOGRAD_SIZE * LARGEST_WINOGRAD_SIZE];
        point_at_square(pixels, form.size, w->dilation, &image, top + block->starts[i][0], left + block->starts[i][1],
                        block->zeros);
        placed->kernels->winograd_input(form, block->inputs + i * image.channels, block->in_stride,
                                        (const float *const *)pixels, image.channels);
    }
}

static void multiply_positions(const tile_block *block, int64_t part)
{
    const cr_layer *layer = block->placed->layer;
    const cr_packed_layer *packed = &layer->packed;
    const cr_band *band = block->band;
    const int64_t positions = (int64_t)packed->winograd.size * packed->winograd.size;
    const float *tiles[MOST_WINOGRAD_TILES];
    for (int64_t i = 0; i < block->count; i++)
        tiles[i] = block->inputs + i * layer->in_channels;
    const char *weights = packed->weights;
    for (int64_t position = 0; position < positions; position++) {
        float *sums = block->sums + position * block->out_stride;
        packed->gemm->multiply(
            &(cr_gemm){.inputs = tiles,
                       .pixels = block->count,
                       .span_offsets = (const ptrdiff_t[]){position * block->in_stride},
                       .spans = 1,
                       .span_length = layer->in_channels,
                       .first_channel = band->first_channel,
                       .channels = band->channels,
                       .weights = weights + (part * positions + position) * packed->matrix_bytes,
                       .out = sums,
                       .out_pitch = band->channels,
                       .epilogue = {.residual = part > 0 ? sums : NULL, .residual_pitch = band->channels},
                       .prefetch = band->prefetch,
                       .scratch = block->gemm_scratch});
    }
}

static void transform_outputs(const tile_block *block, cr_pixels out, const cr_epilogue *epilogue)
{
    const cr_layer *layer = block->placed->layer;
    const cr_band *band = block->band;
    const cr_winograd form = layer->packed.winograd;
    const cr_feature_map target = {out.data, .size = {band->rows, band->columns},
                                   .stride = {band->columns * out.pitch, out.pitch}};
    for (int64_t i = 0; i < block->count; i++) {
        float *pixels[LARGEST_WINOGRAD_SIZE * LARGEST_WINOGRAD_SIZE];
        point_at_square(pixels, form.tile, layer->window.dilation, &target, block->starts[i][0], block->starts[i][1],
                        block->discarded);
        block->placed->kernels->winograd_output(form, pixels, block->sums + i * band->channels, block->out_stride,
                                                band->channels, epilogue);
    }
}

/* Blocks are about equal, and fill the GEMM's tiles. */
static int64_t tiles_in_block(const cr_layer *layer, int64_t tiles)
{
    const int64_t blocks = cr_ceil_div(tiles, MOST_WINOGRAD_TILES);
    const int64_t even_share = cr_round_up(cr_ceil_div(tiles, blocks), layer->packed.gemm->tile_pixels);
    return CR_MIN(even_share, CR_MIN(tiles, MOST_WINOGRAD_TILES));
}

void cr_run_winograd(const cr_placed_layer *placed, const cr_band *band, cr_pixels out, const cr_epilogue *epilogue,
                     float *scratch)
{
    const cr_layer *layer = placed->layer;
    const cr_winograd form = layer->packed.winograd;
    const int64_t positions = (int64_t)form.size * form.size;
    const int64_t tiles_across = tiles_along(layer, 1, band->columns);
    const int64_t tiles = tiles_across * tiles_along(layer, 0, band->rows), at_once = tiles_in_block(layer, tiles);

    tile_block block = {placed, band, .gemm_scratch = scratch,
                        .in_stride = position_stride(at_once, layer->in_channels),
                        .out_stride = position_stride(at_once, band->channels)};
    block.inputs = scratch + cr_gemm_scratch(layer->packed.gemm, layer->in_channels);
    block.sums = block.inputs + positions * block.in_stride;
    block.discarded = block.sums + positions * block.out_stride;
    block.zeros = memset(block.discarded + block.out_stride, 0, (size_t)layer->in_channels * sizeof(float));

    for (int64_t first = 0; first < tiles; first += at_once) {
        block.count = CR_MIN(tiles - first, at_once);
        for (int64_t i = 0; i < block.count; i++) {
            block.starts[i][0] = tile_start(layer, 0, (first + i) / tiles_across);
            block.starts[i][1] = tile_start(layer, 1, (first + i) % tiles_across);
        }
        int64_t part = 0;
        for (int64_t down = 0; down < layer->window.kernel[0]; down += form.taps) {
            for (int64_t across = 0; across < layer->window.kernel[1]; across += form.taps) {
                transform_inputs(&block, down, across);
                multiply_positions(&block, part++);
            }
        }
        transform_outputs(&block, out, epilogue);
    }
}
