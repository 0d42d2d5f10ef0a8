/* What the lines of the lists in this folder mean. Each list is compiled after its public header and nothing else, so
 * this file includes nothing. scripts/list_c_api.py adds the lines. Sizes and offsets are those of 64-bit systems. */
#ifndef TESTS_API_ABI_ASSERTIONS_H
#define TESTS_API_ABI_ASSERTIONS_H

#define POINTS_TO(pointer, ...) __builtin_types_compatible_p(__typeof__(pointer), __typeof__(__VA_ARGS__) *)
#define QUOTED(...) #__VA_ARGS__
#define EXPANSION(...) QUOTED(__VA_ARGS__)

#define FUNCTION(name, ...) _Static_assert(POINTS_TO(&name, __VA_ARGS__), #name " has another signature")
#define TYPE(name, ...) _Static_assert(POINTS_TO(name *, __VA_ARGS__), #name " is another type")
#define CONSTANT(name, value) _Static_assert((name) == (value), #name " has another value")

/* A struct or enum whose size is fixed for good. */
#define SIZE(type, size) _Static_assert(sizeof(type) == (size), #type " has another size")
/* A struct that begins with struct_size, and so may grow at its end. */
#define LEAST_SIZE(type, size) _Static_assert(sizeof(type) >= (size), #type " has shrunk")
#define FIELD(type, name, offset, ...)                                                                                 \
    _Static_assert(__builtin_offsetof(type, name) == (offset), #type "." #name " has moved");                          \
    _Static_assert(POINTS_TO(&((type *)0)->name, __VA_ARGS__), #type "." #name " has another type")

/* A macro that is no number. One with parameters is given that many arguments. */
#define MACRO(use) _Static_assert(__builtin_strcmp(#use, EXPANSION(use)) != 0, #use " is no longer defined")
#define EMPTY_MACRO(name) _Static_assert(sizeof EXPANSION(name) == 1, #name " is no longer defined as nothing")
/* Programs may rely on one public header bringing in another, which is known by its include guard. */
#define INCLUDES(guard) _Static_assert(sizeof EXPANSION(guard) == 1, "the header of " #guard " is no longer included")

#endif
