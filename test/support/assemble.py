"""A script that prints the assembly of kernels for another processor, as JSON by name. Their code is never run.

Arguments: a triple and a processor. Input: a pickled list of (name, argument types). For a foreign triple numba
itself compiles for it, because its IR has been shaped by the processor's own passes once a formula is inlined.
"""

import json
import os
import pickle
import sys

import llvmlite.binding as llvm


def choose_target(triple, cpu):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    if triple != llvm.get_process_triple():
        llvm.get_process_triple = llvm.get_default_triple = lambda: triple
        os.environ.update(NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES="+neon")
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu=cpu, opt=3, codemodel="small")
    machine.set_asm_verbosity(True)
    return machine


def kernels_by_name():
    """numba reads its target when it is imported, so that has to wait until here."""
    import numba

    from stereo_depth_ros.depth.lanes import put
    from stereo_depth_ros.matching.cpu.vectors import LANES, load, span
    from support.kernels import vector_kernels

    @numba.njit(_nrt=False)
    def integer_division(a, b):  # which NEON lacks
        for x in range(0, len(a), LANES):
            put(a, span(x), load(a, span(x)) / load(b, span(x)))

    return {"integer_division": integer_division, **vector_kernels()}


if __name__ == "__main__":
    machine, kernels, texts = choose_target(*sys.argv[1:]), kernels_by_name(), {}
    for name, types in pickle.load(sys.stdin.buffer):
        kernels[name].compile(types)
        compiled = kernels[name].overloads[types]
        text = machine.emit_assembly(compiled.library._get_module_for_linking().clone())
        texts[name] = text.partition(f"\n{compiled.fndesc.mangled_name}:")[2].partition(".Lfunc_end")[0]
    print(json.dumps(texts))
