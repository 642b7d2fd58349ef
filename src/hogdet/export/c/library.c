/* What the compiled search needs around it: checks on the arguments, memory, and a processor.
 * The search itself is kernels/search/exported.py. */
#include <math.h>
#include <stdlib.h>

#include "model.h"

#ifdef _WIN32
#define HOGDET_API __declspec(dllexport)
#else
#define HOGDET_API __attribute__((visibility("default")))
#endif
#include "hogdet.h"

alignas(64) const unsigned char hogdet_model[] = {
#embed "model.bin"
};
static const char *const class_names[] = {CLASS_NAMES};
enum { CLASSES = sizeof class_names / sizeof *class_names, MOST_PIXELS = 175000000 };

/* The search's integers and addresses have 64 bits, even in WebAssembly. */
typedef int Search(int64_t *found, void **error, int64_t handle, int64_t pixels, int64_t width,
                   int64_t height, int64_t stride, int64_t step, int64_t reverse, double min_size,
                   double max_size, double min_confidence);
typedef int Positions(int64_t *count, void **error, int64_t handle, int64_t width, int64_t height,
                      double min_size, double max_size);
typedef struct { Search *search; Positions *positions; } Code;

typedef struct {
    double box[4], confidence, score, class_id, centre[2], length, width, angle;
} Detection;

struct hogdet_handle {
    Code code;
    /* The arena: a stack of working space. `wanted` is how large it would have had to be. */
    char *block, *start;
    uint64_t size, used, wanted;
    /* The call in progress. */
    hogdet_box *boxes;
    int capacity, left, top;
};

/* The processor */

#define USE(set) \
    do { \
        extern Search hogdet_search_##set; \
        extern Positions hogdet_positions_##set; \
        return (Code){hogdet_search_##set, hogdet_positions_##set}; \
    } while (0)

#ifdef __x86_64__
#include <cpuid.h>

static bool has(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

static Code best_code(void) {
    unsigned unused, basic = 0, more = 0, newer = 0, extended = 0, saved = 0;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid_count(7, 0, &unused, &more, &newer, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &extended, &unused);
    /* The system must also save the wide registers when it switches threads. */
    if (has(basic, bit_OSXSAVE)) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    bool sse4 = has(basic, bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT);
    bool avx2 = sse4 && has(saved, 0x06) && has(basic, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE) &&
                has(more, bit_AVX2 | bit_BMI | bit_BMI2) && has(extended, bit_LZCNT);
#ifdef HAS_AVX512
    if (avx2 && has(saved, 0xe0) && has(newer, bit_AVX512VNNI | bit_AVX512VBMI) &&
        has(more, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL))
        USE(avx512);
#endif
#ifdef HAS_AVX2
    if (avx2) USE(avx2);
#endif
#ifdef HAS_SSE4
    if (sse4) USE(sse4);
#endif
    return (Code){};
}
#else
static Code best_code(void) { USE(portable); }
#endif

/* Memory */

static hogdet_handle *handle_at(int64_t address) { return (hogdet_handle *)(uintptr_t)address; }

void *hogdet_take(int64_t address, int64_t bytes) {
    hogdet_handle *handle = handle_at(address);
    uint64_t first = handle->used, end = first + (((uint64_t)bytes + 63) & ~63ull);
    if (end > handle->size) return handle->wanted = end, nullptr;
    handle->used = end;
    return handle->start + first;
}

void hogdet_give_back(int64_t address, char *memory) {
    handle_at(address)->used = memory - handle_at(address)->start;
}

static bool reserve(hogdet_handle *handle, uint64_t size) {
    if (size <= handle->size) return true;
    free(handle->block);
    handle->block = size < PTRDIFF_MAX - 64 ? malloc(size + 64) : nullptr;
    handle->start = (char *)(((uintptr_t)handle->block + 63) & ~(uintptr_t)63);
    handle->size = handle->block ? size : 0;
    return handle->block;
}

/* The octaves, a tile's layers, a hit at every position, and each hit's way through the stages. */
static uint64_t most_needed(uint64_t width, uint64_t height, uint64_t positions) {
    uint64_t candidates = positions * 400 * (CLASSES + 1), limit = 256 << 20;
    return 4 * (width + 128) * (height + 32) + (12 << 20) + 32 * positions +
           (candidates < limit ? candidates : limit);
}

/* A search */

void hogdet_report(int64_t address, int64_t rows, int64_t count) {
    hogdet_handle *handle = handle_at(address);
    double x = handle->left, y = handle->top;
    for (int index = 0; index < count && index < handle->capacity; index++) {
        Detection each = ((const Detection *)(uintptr_t)rows)[index];
        handle->boxes[index] = (hogdet_box){
            each.box[0] + x, each.box[1] + y, each.box[2] + x, each.box[3] + y,
            each.confidence, each.class_id,
            each.centre[0] + x, each.centre[1] + y, each.length, each.width, each.angle};
    }
}

static int bytes_a_pixel(int format) {
    return format == HOGDET_GREY ? 1 : format == HOGDET_RGB || format == HOGDET_BGR ? 3 : 4;
}

static bool is_sound_image(const hogdet_image *image) {
    if (!image || !image->pixels || image->width < 1 || image->height < 1) return false;
    int64_t row = (int64_t)image->width * bytes_a_pixel(image->format);
    return (int64_t)image->width * image->height <= MOST_PIXELS &&
           image->format >= HOGDET_RGB && image->format <= HOGDET_GREY &&
           (image->stride >= row || image->stride <= -row) &&
           fabs((double)image->stride) * image->height < (double)PTRDIFF_MAX;
}

/* NaN fails each of these comparisons. */
static bool are_sound_options(const hogdet_options *given) {
    return given->min_confidence <= 1 && given->min_size <= INFINITY &&
           (given->max_size < 0 || given->max_size >= given->min_size) &&
           given->region[0] < given->region[2] && given->region[1] < given->region[3];
}

static double within(double value, int side) { return fmin(fmax(value, 0), side); }

int hogdet_detect(hogdet_handle *handle, const hogdet_image *image, const hogdet_options *options,
                  hogdet_box *boxes, int capacity) {
    hogdet_options given = options ? *options : hogdet_defaults();
    double *region = given.region;
    if (!region[0] && !region[1] && !region[2] && !region[3]) region[2] = region[3] = INFINITY;
    if (!handle || !is_sound_image(image) || !are_sound_options(&given) || capacity < 0 ||
        (capacity && !boxes))
        return HOGDET_BAD_ARGUMENT;

    int left = floor(within(region[0], image->width)), top = floor(within(region[1], image->height));
    int width = ceil(within(region[2], image->width)) - left;
    int height = ceil(within(region[3], image->height)) - top;
    if (!width || !height) return 0;
    int step = bytes_a_pixel(image->format);
    const uint8_t *pixels = image->pixels + top * image->stride + left * step;
    bool reverse = image->format == HOGDET_BGR || image->format == HOGDET_BGRA;
    double least = given.min_confidence < 0 ? THRESHOLD : given.min_confidence;
    handle->boxes = boxes, handle->capacity = capacity, handle->left = left, handle->top = top;

    int64_t address = (uintptr_t)handle, count;
    void *error;
    handle->code.positions(&count, &error, address, width, height, given.min_size, given.max_size);
    for (uint64_t size = most_needed(width, height, count);; size = 2 * handle->wanted) {
        if (!reserve(handle, size)) return HOGDET_NO_MEMORY;
        handle->used = handle->wanted = 0;
        if (!handle->code.search(&count, &error, address, (uintptr_t)pixels, width, height,
                                 image->stride, step, reverse, given.min_size, given.max_size, least))
            return count;
        if (!handle->wanted) return HOGDET_INTERNAL_ERROR;
    }
}

/* The rest of the interface */

int hogdet_open(hogdet_handle **handle) {
    if (!handle) return HOGDET_BAD_ARGUMENT;
    Code code = best_code();
    *handle = code.search ? calloc(1, sizeof **handle) : nullptr;
    if (!*handle) return code.search ? HOGDET_NO_MEMORY : HOGDET_OLD_PROCESSOR;
    (*handle)->code = code;
    return HOGDET_OK;
}

void hogdet_close(hogdet_handle *handle) {
    if (handle) free(handle->block);
    free(handle);
}

hogdet_options hogdet_defaults(void) { return (hogdet_options){-1, -1, -1, {}}; }
int hogdet_class_count(void) { return CLASSES; }
double hogdet_threshold(void) { return THRESHOLD; }
int hogdet_is_oriented(void) { return ORIENTED; }

const char *hogdet_class_name(int class_id) {
    return class_id >= 0 && class_id < CLASSES ? class_names[class_id] : nullptr;
}

const char *hogdet_error_text(int error) {
    switch (error) {
    case HOGDET_BAD_ARGUMENT: return "an argument is missing or out of range";
    case HOGDET_NO_MEMORY: return "there is not enough memory";
    case HOGDET_OLD_PROCESSOR: return "the processor lacks the instructions that the search needs";
    default: return error >= 0 ? "no error" : "the search failed";
    }
}
