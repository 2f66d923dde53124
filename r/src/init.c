// The one routine that R calls. R's errors jump, so they are raised here, after Rust's frames have returned.

#include <stdint.h>

#include <R_ext/Rdynload.h>
#include <Rinternals.h>

SEXP savvy_call__ffi(SEXP verb, SEXP request);

static SEXP call(SEXP verb, SEXP request) {
    // savvy marks a failure in the pointer's lowest bit. It is a message, or a jump of R's that it held up.
    uintptr_t marked = (uintptr_t)savvy_call__ffi(verb, request);
    SEXP result = (SEXP)(marked & ~(uintptr_t)1);
    if (!(marked & 1)) return result;
    if (TYPEOF(result) == CHARSXP) Rf_errorcall(R_NilValue, "%s", CHAR(result));
    R_ContinueUnwind(result);
}

void R_init_slabnet(DllInfo *library) {
    static const R_CallMethodDef routines[] = {{"call", (DL_FUNC)&call, 2}, {NULL, NULL, 0}};
    R_registerRoutines(library, NULL, routines, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
