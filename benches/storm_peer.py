"""Times Storm on a PRISM model: prints the best expected reward, the states, the seconds, and the peak memory in MB."""

import resource
import sys
import time

import stormpy


def main(path: str, constants: str) -> None:
    start = time.perf_counter()
    program = stormpy.parse_prism_program(path)
    program, _ = stormpy.instantiate_constants(program, constants)
    goal = stormpy.parse_properties('Rmax=? [F "done"]', program)
    model = stormpy.build_model(program, goal)
    result = stormpy.model_checking(model, goal[0], only_initial_states=True, extract_scheduler=True)
    seconds = time.perf_counter() - start
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(result.get_value(model.initial_states[0]), model.nr_states, seconds, memory)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
