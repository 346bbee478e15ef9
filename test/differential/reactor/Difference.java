/** Where Sluice's contract calls for something else than Reactor does. See docs/testing.md. */
enum Difference {
  PARTIAL_BATCH,
  EMPTY_WINDOW,
  TIMED_FROM_FIRST_ITEM,
  TICK_SKIPPED,
  LAST_BATCH_HANGS,
  ERROR_AFTER_HELD,
  ERROR_IN_TURN,
}
