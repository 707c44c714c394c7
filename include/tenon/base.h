/* The version, and the attributes that every other header uses. */
#ifndef TENON_BASE_H
#define TENON_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TN_VERSION "0.1.0"

/* Rises whenever a public struct or function changes in a way that breaks compiled code. */
#define TN_ABI_VERSION 2

#define TN_API __attribute__((visibility("default")))
#define TN_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define TN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#ifdef __cplusplus
#define TN_BEGIN_DECLS extern "C" {
#define TN_END_DECLS }
#else
#define TN_BEGIN_DECLS
#define TN_END_DECLS
#endif

TN_BEGIN_DECLS

/* The TN_VERSION of the library that is linked. Static storage. */
TN_API const char *tn_version(void);

TN_END_DECLS
#endif
