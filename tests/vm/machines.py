# SPDX-License-Identifier: GPL-2.0-only
"""The machines that a guest can be."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Machine:
    cpu: str  # QEMU's -cpu
    smp: str = "1"  # QEMU's -smp
    cmdline: str = ""  # for the kernel
    # A nanosecond is an instruction, whatever the host's load. Several CPUs
    # keep time only while each yields often, as spin_ms() does.
    icount: bool = False
    # Without it, the programs to run are copied into the initramfs.
    host_root: bool = True
    cannot_boot: tuple[str, ...] = ()  # kernels
    arm64: bool = False

    def boots(self, kernel: str) -> bool:
        return (kernel not in self.cannot_boot and
                kernel.endswith("-arm64") == self.arm64)


MACHINES = {
    "client": Machine("Skylake-Client", icount=True),
    "server": Machine("Skylake-Server", "4,sockets=2,cores=1,threads=2"),
    "amd": Machine("EPYC-Rome", "4,sockets=2,cores=2,threads=1"),
    # To start a CPU, 6.1 waits for it without ever yielding.
    "ryzen": Machine("EPYC-Rome", "2,sockets=1,cores=2,threads=1",
                     icount=True, cannot_boot=("6.1",)),
    "four": Machine("Skylake-Client", "4,sockets=1,cores=4,threads=1",
                    icount=True, cannot_boot=("6.1",)),
    "eight": Machine("Skylake-Client", "8,sockets=1,cores=8,threads=1",
                     icount=True, cannot_boot=("6.1",)),
    "sixteen": Machine("Skylake-Client", "16,sockets=1,cores=16,threads=1",
                       icount=True, cannot_boot=("6.1",)),
    # An unknown CPUID leaf reads as the last one. If that is 0x1f, which has
    # the dies, the firmware's probes trip an assertion in QEMU 10.0.
    "dies": Machine("Cascadelake-Server,level=0x20",
                    "2,sockets=1,dies=2,cores=1,threads=1"),
    "isolated": Machine("Skylake-Server", "4,sockets=2,cores=2,threads=1",
                        cmdline="isolcpus=1-3 nohz_full=1-3"),
    # The host's root, on 9p, does not survive a suspend.
    "suspend": Machine("Skylake-Client", "2,sockets=1,cores=2,threads=1",
                       host_root=False),
    "laptop": Machine("Skylake-Client", icount=True, host_root=False),
    # Runs on the wall's clock, for people to watch.
    "demo": Machine("Skylake-Client"),
    # These need a build with ARCH=arm64, and see Debian's programs for that.
    "arm": Machine("cortex-a72", "2", icount=True, arm64=True),
    "demo-arm64": Machine("cortex-a72", arm64=True),
}
