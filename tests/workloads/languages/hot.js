// Spends its time in hotLoop, which is too large a loop to be left to the interpreter.
function hotLoop(rounds) {
	let sum = 0;
	for (let i = 0; i < rounds; i++)
		sum = (sum * 31 + i) | 0;
	return sum;
}

console.log("pid", process.pid);
while (process.cpuUsage().user < 500e3)
	[3e6].map(hotLoop);
