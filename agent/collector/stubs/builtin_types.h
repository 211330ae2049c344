// CUPTI's headers include this one of the CUDA runtime, and need nothing from it that we use.
// The real one needs headers of the compiler, which a framework's pip wheels do not bring.
