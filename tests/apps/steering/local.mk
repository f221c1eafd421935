# Programs for the tests of options, pausing and ranks.
