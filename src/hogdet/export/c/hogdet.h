/* An object detector that `hogdet export` compiled. The model is inside the library.
 *
 *     hogdet_handle *handle;
 *     hogdet_box boxes[100];
 *     if (hogdet_open(&handle) != HOGDET_OK) return;
 *     hogdet_image image = {pixels, width, height, 3 * width, HOGDET_RGB};
 *     int found = hogdet_detect(handle, &image, NULL, boxes, 100);
 *     hogdet_close(handle);
 *
 * x grows rightwards and y downwards, and pixel i covers [i, i + 1). A search runs on the calling
 * thread. One thread at a time may use a handle, and handles share nothing.
 */
#ifndef HOGDET_H
#define HOGDET_H

#include <stddef.h>
#include <stdint.h>

#ifndef HOGDET_API
#define HOGDET_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What a call returns when it fails. The handle can still be used. */
enum {
    HOGDET_OK = 0,
    HOGDET_BAD_ARGUMENT = -1,
    HOGDET_NO_MEMORY = -2,
    HOGDET_OLD_PROCESSOR = -3, /* An x86 processor needs SSE4.2. */
    HOGDET_INTERNAL_ERROR = -4
};

/* A pixel's bytes, in the order that they lie in memory. An A byte is ignored. */
enum { HOGDET_RGB, HOGDET_BGR, HOGDET_RGBA, HOGDET_BGRA, HOGDET_GREY };

typedef struct {
    const uint8_t *pixels; /* The top left pixel. They are only read, and only during the call. */
    int32_t width, height; /* From 1 each, and up to 175 million pixels in all. */
    ptrdiff_t stride;      /* Bytes from a row to the one below it. It may be negative. */
    int32_t format;
} hogdet_image;

/* Start from hogdet_defaults(). A negative confidence or size is left to the model. */
typedef struct {
    /* From 0 to 1. It filters the result, and never changes the search. */
    double min_confidence;
    /* The box heights to look for, in pixels, or the longer sides if the objects may stand as well
     * as lie. Halving min_size takes about four times as long. */
    double min_size, max_size;
    /* x0, y0, x1, y1 of the part to search, or all 0. Boxes still refer to the whole image. */
    double region[4];
} hogdet_options;

typedef struct {
    float x0, y0, x1, y1; /* Upright, and inside the image. It encloses a turned box. */
    float confidence;     /* The probability that the box is right. */
    int32_t class_id;
    /* The box itself, which only an oriented model turns. The length is its longer side, and the
     * angle is in degrees, clockwise from the x axis to that side: above -90, and up to 90. */
    float centre_x, centre_y, length, width, angle;
} hogdet_box;

typedef struct hogdet_handle hogdet_handle;

/* Makes a handle, which holds a search's working memory. On failure *handle is NULL. */
HOGDET_API int hogdet_open(hogdet_handle **handle);

/* Frees a handle and its memory. NULL is allowed. */
HOGDET_API void hogdet_close(hogdet_handle *handle);

HOGDET_API hogdet_options hogdet_defaults(void);

/* Returns how many objects there are, or a negative error. The best `capacity` of them go into
 * `boxes`, best first. `options` may be NULL, and so may `boxes` if `capacity` is 0.
 *
 * The first frame of a size reserves what any frame of that size and options could need, most of
 * which is never touched. Later ones allocate nothing, unless their candidates pass 256 MB. */
HOGDET_API int hogdet_detect(hogdet_handle *handle, const hogdet_image *image,
                             const hogdet_options *options, hogdet_box *boxes, int capacity);

HOGDET_API int hogdet_class_count(void);

/* In UTF-8, or NULL if there is no such class. */
HOGDET_API const char *hogdet_class_name(int class_id);

/* The least confidence that is reported by default. */
HOGDET_API double hogdet_threshold(void);

/* 1 if the model turns its boxes, and 0 if they are upright. */
HOGDET_API int hogdet_is_oriented(void);

/* An error in words. It is never NULL. */
HOGDET_API const char *hogdet_error_text(int error);

#ifdef __cplusplus
}
#endif
#endif
