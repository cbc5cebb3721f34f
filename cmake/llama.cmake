# pngen uses only libllama. Leaving out llama.cpp's tool library halves the compile time.
set(LLAMA_BUILD_COMMON OFF)
