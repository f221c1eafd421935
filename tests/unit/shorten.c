#include <fnmatch.h>
#include <stdlib.h>
#include <unistr.h>

#include "daemon/ingest/demangle.h"
#include "tests/unit/suite.h"

#define SHORT_NAME_MAX 64
#define HOSTILE_BYTES (256 * 1024)
#define SETTINGS "_SN_LDSB0_AFC0_AFEM1_CLR0_GRVWA8_GSU0_ISA942_PGR2_WG32_8_1"

/* A name, and a pattern for its short name. */
static const char *const names[][2] = {
    {"", ""},
    {"scale", "scale"},
    {"my kernel.v2", "my kernel.v2"},
    {"timed(unsigned long)", "timed"},
    {"(anonymous namespace)::sweep(float*) [clone .kd]", "sweep"},
    {"void physics::stencil<float, 256>(float)", "stencil<float, 256>"},
    {"void a::pack<b::pair<c::Half, 2> >(int)", "pack<pair<Half, 2>>"},
    {"std::enable_if<((4)>(0)), void>::type a::norm<4>(float*)", "norm<4>"},
    {"void for_each<main::{lambda(double)#2}>(int)", "for_each<main, double>#???"},
    {"void n::vectorized_elementwise_kernel<4, n::BinaryFunctor<half, half, half,"
     " n::(anonymous namespace)::HypotFunctor<half> >, std::array<char*, 3ul> >(int)",
     "vectorized_elementwise_kernel<Binary, HypotFunctor, half>#???"},
    {"void n::elementwise_kernel<128, 2, n::gpu_kernel_impl<n::erf_kernel_cuda(n::Iter&)::"
     "{lambda()#1}::operator()() const::{lambda(c::BFloat16)#1}>(n::Iter&)::{lambda(int)#1}>(int)",
     "elementwise_kernel<erf_kernel_cuda, BFloat16>#???"},
    {"void multi_tensor_apply_kernel<ListMetadata<2>, ListOpFunctor<float, 2>,"
     " std::minus<complex<float> > >(int)",
     "multi_tensor_apply_kernel<ListOpFunctor, float, minus>#???"},
    {"void vectorized_unrolled_elementwise_kernel<4, launch_softplus_backward_kernel(int)::"
     "{lambda(float)#1}>(int)",
     "vectorized_unrolled_elementwise_kernel<softplus_backward>#???"},
    {"void vectorized_unrolled_elementwise_kernel<4, smooth_hinge_loss_backward_kernel(int)::"
     "{lambda(float)#1}>(int)",
     "vectorized_unrolled_elementwise<smooth_hinge_loss_backward>#???"},
    {"void gated_activation_forward<c::Half, &(c::Half v::gelu_kernel<c::Half>(c::Half const&)),"
     " true>(int)",
     "gated_activation_forward<gelu_kernel, Half>#???"},
    {"void tiled_attention_forward<_Float16, unsigned char, (v::CacheLayoutKind)2, 32, 64>(int)",
     "tiled_attention_forward<_Float16, 2, 32, 64>#???"},
    {"_ZN2ml10gate_blockIfLi256ETnPFT_S1_EXadL_ZNS_11relu_kernelIfEES1_EEEEvv",
     "gate_block<relu_kernel>#???"},
    {"Cijk_Alik_Bljk_HHS_BH_Bias_HAS_SAB_SCD_SAV_UserArgs_MT192x96x32_MI16x16x1" SETTINGS,
     "Cijk_Alik_Bljk_HHS_BH_Bias_HAS_SAB_SCD_SAV_MT192x96x32#???"},
    {"Cijk_Ailk_Bljk_DB_MT32x32x8" SETTINGS, "Cijk_Ailk_Bljk_DB_MT32x32x8_SN_*_GRVWA8#???"},
};

START_TEST(keeps_what_matters)
{
    char *name = demangle_shorten(names[_i][0]);

    ck_assert_msg(fnmatch(names[_i][1], name, 0) == 0, "got %s", name);
    free(name);
}
END_TEST

START_TEST(tags_names_that_differ_in_what_is_left_out)
{
    char *one = demangle_shorten("Cijk_Ailk_Bljk_DB_MT32x32x8" SETTINGS "_WGM1");
    char *other = demangle_shorten("Cijk_Ailk_Bljk_DB_MT32x32x8" SETTINGS "_WGM8");

    ck_assert_str_ne(one, other);
    free(one);
    free(other);
}
END_TEST

static void assert_is_short_text(const char *long_name)
{
    char *name = demangle_shorten(long_name);

    ck_assert_msg(*name && strlen(name) <= SHORT_NAME_MAX &&
                      !u8_check((const uint8_t *)name, strlen(name)),
                  "got '%s' for %.200s", name, long_name);
    free(name);
}

static const char *const parts[] = {
    "<", ">", "(",   ")",  "{",    "}",        ",",        " ",      "::",
    "&", "_", "a",   "a<", "a::",  "a>",       "Op<",      "float",  " const",
    "1", "3", "1x1", "_Z", "<a>,", "\xc3\xa9", "{lambda(", "kernel", "a_rather_long_identifier",
};

/* A quadratic method would run into the time limit. */
START_TEST(takes_endless_repeats)
{
    static const char *const beginnings[] = {"", "f<", "f<g<", "f<{lambda(", "_Z"};
    static char name[HOSTILE_BYTES + 64];

    for (int i = 0; i < LENGTH_OF(beginnings); i++) {
        for (char *end = stpcpy(name, beginnings[i]); end < name + HOSTILE_BYTES;)
            end = stpcpy(end, parts[_i]);
        assert_is_short_text(name);
    }
}
END_TEST

START_TEST(takes_any_jumble)
{
    unsigned seed = 1;
    char name[2048];

    for (int round = 0; round < 20000; round++) {
        char *end = stpcpy(name, (const char *[]){"a", "f<", "_Z"}[round % 3]);

        for (int count = rand_r(&seed) % 60; count > 0; count--)
            end = stpcpy(end, parts[rand_r(&seed) % LENGTH_OF(parts)]);
        assert_is_short_text(name);
    }
}
END_TEST

void add_shorten_tests(TCase *tests)
{
    tcase_add_loop_test(tests, keeps_what_matters, 0, LENGTH_OF(names));
    tcase_add_test(tests, tags_names_that_differ_in_what_is_left_out);
    tcase_add_loop_test(tests, takes_endless_repeats, 0, LENGTH_OF(parts));
    tcase_add_test(tests, takes_any_jumble);
}
