/* Counts what the library allocates, and then lets it have nothing. It replaces glibc's malloc. */
#include <assert.h>
#include <stdlib.h>

#include "hogdet.h"

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);
static int calls, refusing;
void *malloc(size_t size) { return calls++, refusing ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return calls++, refusing ? NULL : __libc_calloc(count, size); }

static uint8_t pixels[300][400][3];

int main(void) {
    hogdet_handle *handle, *other;
    hogdet_image image = {&pixels[0][0][0], 400, 300, 1200, HOGDET_RGB};
    hogdet_options options = hogdet_defaults();
    options.min_size = 20;
    assert(hogdet_open(&handle) == HOGDET_OK);

    refusing = 1;
    assert(hogdet_open(&other) == HOGDET_NO_MEMORY && !other);
    assert(hogdet_detect(handle, &image, &options, NULL, 0) == HOGDET_NO_MEMORY);
    refusing = 0;

    int before = calls;
    assert(hogdet_detect(handle, &image, &options, NULL, 0) >= 0);
    for (size_t index = 0; index < sizeof pixels; index++) (&pixels[0][0][0])[index] = rand();
    assert(hogdet_detect(handle, &image, &options, NULL, 0) > 1000);
    assert(calls == before + 1); /* So the first guess at the size was enough. */
    hogdet_close(handle);
    return 0;
}
