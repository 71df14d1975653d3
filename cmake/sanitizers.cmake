# The options for the product's code. tests/CMakeLists.txt drops them, and so shares the release build's objects.
set(sanitizer_options -fsanitize=${SBX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
set(sanitizer_libraries -fsanitize=${SBX_SANITIZE})
if(SBX_SANITIZE MATCHES fuzzer)
  list(APPEND sanitizer_options -O1)
else()
  # Compiling costs more than running the tests. Of the checks on every use of a pointer, ASan's are enough.
  list(APPEND sanitizer_options -O0 -fno-sanitize=null,alignment,vptr,pointer-overflow)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Shared, each library would keep settings of its own, and UBSan's reports would go astray.
  list(APPEND sanitizer_libraries -static-libasan -static-libubsan -static-libtsan)
  # GCC warns that TSan cannot follow Asio's fences. That could only cause a report too many.
  list(APPEND sanitizer_options -Wno-tsan)
  # With the folder's name in its debugging information, an object would be cached for one checkout only.
  list(APPEND sanitizer_options -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.)
endif()
add_compile_options(${sanitizer_options})
