/* What kind of build this is. docs/builds.md describes the options. */
#ifndef TENON_RUNTIME_BUILD_H
#define TENON_RUNTIME_BUILD_H

/* 1 in a small build, which leaves out the paths that only add speed. The same in every file. */
#ifndef TN_SMALL
#define TN_SMALL 0
#endif

#endif
