/* example PICTURE.ppm ...
 * Prints "FILE x0 y0 x1 y1 confidence class" for each object, best first. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "hogdet.h"

/* The next number in a PPM file's header, or 0. A comment runs from # to the end of its line. */
static int read_number(FILE *file) {
    int next = fgetc(file), number = 0;
    for (int comment = 0; next != EOF && (comment || isspace(next) || next == '#'); next = fgetc(file))
        comment = next == '#' || (comment && next != '\n');
    for (; isdigit(next) && number < 100000000; next = fgetc(file)) number = 10 * number + next - '0';
    return isspace(next) ? number : 0;
}

/* A binary PPM or PGM file of 8-bit values. The pixels are NULL if it is anything else. */
static hogdet_image read_picture(FILE *file) {
    hogdet_image image = {NULL, 0, 0, 0, HOGDET_RGB};
    int kind = fgetc(file) == 'P' ? fgetc(file) : EOF;
    if (kind != '5' && kind != '6') return image;
    image.format = kind == '5' ? HOGDET_GREY : HOGDET_RGB;
    image.width = read_number(file);
    image.height = read_number(file);
    image.stride = (ptrdiff_t)image.width * (kind == '5' ? 1 : 3);
    size_t size = (size_t)image.stride * image.height;
    uint8_t *pixels = read_number(file) == 255 && size && size < 1u << 30 ? malloc(size) : NULL;
    if (pixels && fread(pixels, 1, size, file) == size) image.pixels = pixels;
    else free(pixels);
    return image;
}

/* Returns NULL, or what went wrong. */
static const char *print_objects(hogdet_handle *handle, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return "cannot be opened";
    hogdet_image image = read_picture(file);
    fclose(file);
    if (!image.pixels) return "is not a whole binary PPM file of 8-bit values";

    /* If there are more objects than there is room for, ask again with enough. */
    hogdet_box *boxes = NULL;
    int capacity, found = 1000;
    do {
        free(boxes);
        capacity = found;
        boxes = malloc(capacity * sizeof *boxes);
        found = boxes ? hogdet_detect(handle, &image, NULL, boxes, capacity) : HOGDET_NO_MEMORY;
    } while (found > capacity);

    for (int index = 0; index < found; index++) {
        hogdet_box box = boxes[index];
        printf("%s %.3f %.3f %.3f %.3f %.5f %s\n", path, box.x0, box.y0, box.x1, box.y1,
               box.confidence, hogdet_class_name(box.class_id));
    }
    free(boxes);
    free((void *)image.pixels);
    return found < 0 ? hogdet_error_text(found) : NULL;
}

int main(int count, char **arguments) {
    if (count < 2) return fprintf(stderr, "usage: example PICTURE.ppm ...\n"), 2;
    hogdet_handle *handle;
    int error = hogdet_open(&handle), status = 0;
    if (error) return fprintf(stderr, "%s\n", hogdet_error_text(error)), 1;
    for (int index = 1; index < count; index++) {
        const char *fault = print_objects(handle, arguments[index]);
        if (fault) fprintf(stderr, "%s: %s\n", arguments[index], fault), status = 1;
    }
    hogdet_close(handle);
    return status;
}
