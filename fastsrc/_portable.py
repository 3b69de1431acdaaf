"""The named processors that machine code is built for, so that it runs on other models too.

The build reads this file, and so it imports nothing.
"""

# By architecture: LLVM's name for a processor, and the features that a host needs to run its code.
X86_64_V3 = "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sse3 sse4.1 sse4.2 ssse3 xsave"
TARGETS = {"x86_64": ("x86-64-v3", X86_64_V3.split()), "aarch64": ("generic", [])}
TARGETS |= {"amd64": TARGETS["x86_64"], "arm64": TARGETS["aarch64"]}


def settings(machine: str) -> dict[str, str]:
    """The variables that make Numba compile for this architecture's target, if it has one."""
    if machine.lower() not in TARGETS:
        return {}
    name, features = TARGETS[machine.lower()]
    # Numba keeps the host's features unless it is given others.
    listed = ",".join(f"+{each}" for each in features or ["neon"])
    return {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": listed}
