/* Spends its time in hotLoop. */
public class Hot {
	static int hotLoop(int rounds) {
		int sum = 0;
		for (int i = 0; i < rounds; i++)
			sum = sum * 31 + (i ^ sum >> 3);
		return sum;
	}

	public static void main(String[] arguments) {
		int sum = 0;
		System.out.println("pid " + ProcessHandle.current().pid());
		for (int i = 0; i < 5000; i++)
			sum += hotLoop(100_000);
		System.out.println("sum " + sum);
	}
}
