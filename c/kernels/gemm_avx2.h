/* The inner loop of gemm.h for AVX2. Its tiles take all sixteen registers, and GCC, given the same loop in C, moves
 * sums between them and spills some: on Zen 3 that cost a tenth of the speed. */

// clang-format off
#define LOAD_WEIGHTS(at, to) "vmovups " at "(%[weights]), %%ymm" #to "\n"
#define LOAD_INPUT(pixel, i) "vbroadcastss 4*" #i "(%[in" #pixel "], %[k], 4), %%ymm15\n"
#define ADD_PRODUCT(weights, sum) "vfmadd231ps %%ymm" #weights ", %%ymm15, %%ymm" #sum "\n"
#define PIXEL_2(pixel, i, a, b) LOAD_INPUT(pixel, i) ADD_PRODUCT(12, a) ADD_PRODUCT(13, b)
#define PIXEL_3(pixel, i, a, b, c) PIXEL_2(pixel, i, a, b) ADD_PRODUCT(14, c)

#define ONE_K_4X2(i) LOAD_WEIGHTS("64*" #i, 12) LOAD_WEIGHTS("64*" #i "+32", 13)                                    \
    PIXEL_2(0, i, 0, 1) PIXEL_2(1, i, 2, 3) PIXEL_2(2, i, 4, 5) PIXEL_2(3, i, 6, 7)
#define ONE_K_6X2(i) ONE_K_4X2(i) PIXEL_2(4, i, 8, 9) PIXEL_2(5, i, 10, 11)
#define ONE_K_4X3(i) LOAD_WEIGHTS("96*" #i, 12) LOAD_WEIGHTS("96*" #i "+32", 13) LOAD_WEIGHTS("96*" #i "+64", 14)   \
    PIXEL_3(0, i, 0, 1, 2) PIXEL_3(1, i, 3, 4, 5) PIXEL_3(2, i, 6, 7, 8) PIXEL_3(3, i, 9, 10, 11)

#define START_SUM(n, vectors) "vmovups 32*(" #n "-" #n "/" #vectors "*" #vectors ")(%[k]), %%ymm" #n "\n"

/* A statement may have only thirty operands, so the panel's fields are reached by offset. */
#define FIELD(name) OFFSET_OF_##name "(%[panel])"
#define OFFSET_OF_span_offsets_end "0"
#define OFFSET_OF_first_k "8"
#define OFFSET_OF_depth "16"
#define OFFSET_OF_prefetch_stride "24"
#define OFFSET_OF_bias "32"
static_assert(offsetof(gemm_panel, first_k) == 8 && offsetof(gemm_panel, depth) == 16 &&
              offsetof(gemm_panel, prefetch_stride) == 24 && offsetof(gemm_panel, epilogue.bias) == 32, "see FIELD");

#define TILE_LOOP(ONE_K, vectors)                                                                                   \
    __asm__ volatile(                                                                                              \
        "mov " FIELD(bias) ", %[k]\n"                                                                              \
        START_SUM(0, vectors) START_SUM(1, vectors) START_SUM(2, vectors) START_SUM(3, vectors)                    \
        START_SUM(4, vectors) START_SUM(5, vectors) START_SUM(6, vectors) START_SUM(7, vectors)                    \
        START_SUM(8, vectors) START_SUM(9, vectors) START_SUM(10, vectors) START_SUM(11, vectors)                  \
        "1: mov (%[span]), %[k]\n"                                                                                  \
        "add " FIELD(first_k) ", %[k]\n"                                                                           \
        "mov " FIELD(depth) ", %[end]\n"                                                                           \
        "and $-4, %[end]\n"                                                                                        \
        "jz 3f\n"                                                                                                  \
        "add %[k], %[end]\n"                                                                                       \
        ".p2align 4\n"                                                                                             \
        "2: prefetcht1 (%[prefetch])\n"                                                                               \
        "add " FIELD(prefetch_stride) ", %[prefetch]\n"                                                                    \
        ONE_K(0) ONE_K(1) ONE_K(2) ONE_K(3)                                                                            \
        "add $128*" #vectors ", %[weights]\n"                                                                      \
        "add $4, %[k]\n"                                                                                           \
        "cmp %[k], %[end]\n"                                                                                       \
        "jne 2b\n"                                                                                                 \
        "3: mov " FIELD(depth) ", %[end]\n"                                                                        \
        "and $3, %[end]\n"                                                                                         \
        "jz 5f\n"                                                                                                  \
        "prefetcht1 (%[prefetch])\n"                                                                                  \
        "add " FIELD(prefetch_stride) ", %[prefetch]\n"                                                                    \
        "4: " ONE_K(0)                                                                                              \
        "add $32*" #vectors ", %[weights]\n"                                                                       \
        "inc %[k]\n"                                                                                               \
        "dec %[end]\n"                                                                                             \
        "jnz 4b\n"                                                                                                 \
        "5: add $8, %[span]\n"                                                                                      \
        "cmp " FIELD(span_offsets_end) ", %[span]\n"                                                                 \
        "jne 1b\n"                                                                                                 \
        : "=x"(s0), "=x"(s1), "=x"(s2), "=x"(s3), "=x"(s4), "=x"(s5), "=x"(s6), "=x"(s7), "=x"(s8), "=x"(s9),      \
          "=x"(s10), "=x"(s11), [k] "=&r"(k), [end] "=&r"(end), [weights] "+&r"(weights), [span] "+&r"(span),        \
          [prefetch] "+&r"(prefetch)                                                                                     \
        : [in0] "r"(inputs[0]), [in1] "r"(inputs[1]), [in2] "r"(inputs[2]), [in3] "r"(inputs[3]),                  \
          [in4] "r"(inputs[pixels - 2]), [in5] "r"(inputs[pixels - 1]), [panel] "r"(panel)                         \
        : "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory")
// clang-format on

#define SUM_REGISTER(n) register vec s##n __asm__("ymm" #n)

/* For tiles of 6 x 2, 4 x 2 and 4 x 3. */
INLINE void gemm_sums_avx2(gemm_panel *panel, vec *sums, const float *const *inputs, int pixels, int vectors)
{
    SUM_REGISTER(0);
    SUM_REGISTER(1);
    SUM_REGISTER(2);
    SUM_REGISTER(3);
    SUM_REGISTER(4);
    SUM_REGISTER(5);
    SUM_REGISTER(6);
    SUM_REGISTER(7);
    SUM_REGISTER(8);
    SUM_REGISTER(9);
    SUM_REGISTER(10);
    SUM_REGISTER(11);
    const float *weights = panel->weights;
    const ptrdiff_t *span = panel->span_offsets;
    uintptr_t prefetch = panel->prefetch;
    ptrdiff_t k, end;
    if (vectors == 3)
        TILE_LOOP(ONE_K_4X3, 3);
    else if (pixels == 6)
        TILE_LOOP(ONE_K_6X2, 2);
    else
        TILE_LOOP(ONE_K_4X2, 2);
    panel->prefetch = prefetch;
    const vec results[] = {s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11};
    UNROLL
    for (int i = 0; i < pixels * vectors; i++)
        sums[i] = results[i];
}
