import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** An operator with its numbers and inputs, written as "take( 3 range( 0 9 ) )". */
record Node(String name, List<Integer> numbers, List<Node> inputs) {
  static Node parse(String head, Iterator<String> words) {
    Node node = new Node(head.substring(0, head.length() - 1), new ArrayList<>(), new ArrayList<>());
    for (String word = words.next(); !word.equals(")"); word = words.next()) {
      if (word.endsWith("(")) {
        node.inputs.add(parse(word, words));
      } else {
        node.numbers.add(Integer.parseInt(word));
      }
    }
    return node;
  }

  int n(int i) {
    return numbers.get(i);
  }

  Duration time(int i) {
    return Duration.ofMillis(n(i));
  }
}
