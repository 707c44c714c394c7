# Builds a copy of examples/custom_op, beside this file, against an installed Tenon.
cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(tenon 0.1 REQUIRED)

add_executable(with_shared main.c kernels.c)
target_link_libraries(with_shared PRIVATE tenon::tenon)
tenon_add_kernels(with_shared filters.yaml)

add_executable(with_static main.c kernels.c)
target_link_libraries(with_static PRIVATE tenon::static)
tenon_add_kernels(with_static filters.yaml)

add_library(filters MODULE kernels.c)
target_link_libraries(filters PRIVATE tenon::tenon)
tenon_add_kernels(filters filters.yaml)
