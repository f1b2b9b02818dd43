# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Without a type, CMake would not optimise the tasks")
project(roots LANGUAGES C)

find_package(Ceria REQUIRED)
add_executable(roots main.c root.c)
target_link_libraries(roots PRIVATE Ceria::ceria)
