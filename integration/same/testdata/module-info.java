module probe {
    requires java.instrument;
    requires jdk.management;
}
