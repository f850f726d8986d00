# SPDX-License-Identifier: GPL-2.0-only
"""Connects a guest's two serial ports to this process's streams."""

import os
import select
import signal
import socket
import sys
import termios
import time
import tty

# Leave the alternate screen, show the cursor, drop colours.
RESET_SCREEN = "\033[?1049l\033[?25h\033[0m"


def window() -> str:
    columns, rows = os.get_terminal_size()
    return f"{rows or 24} {columns or 80}"


def receive(port: socket.socket) -> bytes:
    try:
        return port.recv(65536)
    except ConnectionResetError:  # QEMU ended with input unread
        return b""


def streams(out: socket.socket, err: socket.socket, timeout: float) -> None:
    """Copies output until the guest ends. A timeout of 0 is none."""
    deadline = time.monotonic() + timeout
    sinks = {out: sys.stdout.buffer, err: sys.stderr.buffer}
    while sinks:
        if timeout and time.monotonic() > deadline:
            raise TimeoutError
        for port in select.select(list(sinks), [], [], 1)[0]:
            if data := receive(port):
                sinks[port].write(data)
                sinks[port].flush()
            else:
                del sinks[port]


def terminal(line: socket.socket, sizes: socket.socket) -> None:
    """Lends the terminal to the guest until it ends."""
    def resize(*_: object) -> None:
        sizes.sendall(f"{window()}\n".encode())

    # Until the guest speaks, Ctrl-C still stops the boot.
    select.select([line], [], [])
    saved = termios.tcgetattr(0)
    previous = signal.signal(signal.SIGWINCH, resize)
    try:
        tty.setraw(0, termios.TCSANOW)
        while True:
            ready = select.select([0, line], [], [])[0]
            source = receive(line) if line in ready else os.read(0, 4096)
            if not source:
                break
            if line in ready:
                sys.stdout.buffer.write(source)
                sys.stdout.buffer.flush()
            else:
                line.sendall(source)
    finally:
        signal.signal(signal.SIGWINCH, previous)
        termios.tcsetattr(0, termios.TCSADRAIN, saved)
