package lib;

/** A second class, for a package that two jars share. */
public class Extra {}
