module probe {
    requires static jdk.attach;
    requires java.instrument;
    requires jdk.management;
}
