// SPDX-License-Identifier: GPL-2.0-only
// Spends equal time at 30 W and at 10 W.
'use strict';

const fs = require('fs');

function draw(milliwatts) {
	fs.writeFileSync('/sys/kernel/debug/etop_sim/control', `task 0 ${milliwatts} 0`);
}

function usedMicroseconds() {
	const used = process.cpuUsage();

	return used.user + used.system;
}

function spin() {
	const end = usedMicroseconds() + 50000;
	let sum = 0;

	while (usedMicroseconds() < end)
		for (let i = 0; i < 10000; i++)
			sum = (sum + i * i) | 0;
	return sum;
}

function hot() {
	draw(30000);
	return spin();
}

function cool() {
	draw(10000);
	return spin();
}

function alternate() {
	for (let i = 0; i < 8; i++) {
		hot();
		cool();
	}
}

alternate();
