package bench;

/** A case's data and user functions. They mirror input.go, and the tallies prove it. */
final class Input {
  static final int PREFETCH = 256;
  static final int BATCH = 100;
  static final int GROUPS = 16;
  static final int CALLS = 8;
  static final int RAILS = 2;
  static final int SOURCES = 4;
  static final int SUBSCRIBERS = 8;

  private static final int[] LETTER_SCORES = {
    1, 3, 3, 2, 1, 4, 2, 4, 1, 8, 5, 1, 3, 1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, 10
  };

  /** 64 bytes of fields. */
  record Wide(long id, long amount, long c, long d, long e, long f, long g, long h) {
    Wide credit() {
      return new Wide(id, amount + id, c, d, e, f, g, h);
    }

    boolean evenId() {
      return (id & 1) == 0;
    }
  }

  record Point(double x, double y) {}

  final int n;
  final String[] words;
  final Wide[] wides;

  Input(String element, int n) {
    this.n = n;
    words = new String[element.equals("string") ? n : 0];
    wides = new Wide[element.equals("struct") ? n : 0];
    // A vocabulary of 1,024 words, repeated.
    for (int i = 0; i < words.length; i++) words[i] = i < 1024 ? word(i) : words[i % 1024];
    for (int i = 0; i < wides.length; i++) wides[i] = new Wide(i, 7L * i, 0, 0, 0, 0, 0, 0);
  }

  private static String word(int i) {
    var word = new StringBuilder();
    for (int j = 0; j < 3 + i % 8; j++) word.append((char) ('a' + (i * 7 + j * j * 11 + i / 26 * j) % 26));
    return word.toString();
  }

  static String firstHalf(String word) {
    return word.charAt(0) < 'n' ? word : "other";
  }

  static int letterScore(String word, int i) {
    return LETTER_SCORES[word.charAt(i) - 'a'];
  }

  /** The call that the concurrent maps make: short, so that the runtime is what is timed. */
  static int call(int v) {
    return v * 3 + 1;
  }
}
