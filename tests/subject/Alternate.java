// SPDX-License-Identifier: GPL-2.0-only
import java.io.FileOutputStream;
import java.io.IOException;

/** Spends equal time at 30 W and at 10 W. */
public final class Alternate {
	private static int sum;

	private static void draw(String command) throws IOException {
		try (var control = new FileOutputStream("/sys/kernel/debug/etop_sim/control")) {
			control.write(command.getBytes());
		}
	}

	private static void spin() {
		long end = System.nanoTime() + 50_000_000;

		while (System.nanoTime() < end)
			for (int i = 0; i < 10_000; i++)
				sum = 31 * sum + i;
	}

	private static void hot() throws IOException {
		draw("task 0 30000 0");
		spin();
	}

	private static void cool() throws IOException {
		draw("task 0 10000 0");
		spin();
	}

	private static void alternate() throws IOException {
		for (int i = 0; i < 8; i++) {
			hot();
			cool();
		}
	}

	public static void main(String[] arguments) throws IOException {
		alternate();
	}
}
