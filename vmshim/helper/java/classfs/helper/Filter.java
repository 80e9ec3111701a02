package classfs.helper;

import java.util.ArrayList;
import java.util.List;

/** Selects the classes to share. An exclusion wins, and an empty list of includes admits every class. */
final class Filter {
    private final List<String> includes;
    private final List<String> excludes;

    Filter(List<String> includes, List<String> excludes) {
        this.includes = List.copyOf(includes);
        this.excludes = List.copyOf(excludes);
    }

    static Filter fromEnvironment() {
        return new Filter(patterns("CLASSFS_INCLUDE"), patterns("CLASSFS_EXCLUDE"));
    }

    private static List<String> patterns(String variable) {
        List<String> patterns = new ArrayList<>();
        for (String pattern : System.getenv().getOrDefault(variable, "").split(",")) {
            if (!pattern.isBlank()) {
                patterns.add(pattern.strip());
            }
        }
        return patterns;
    }

    boolean admits(String name) {
        return (includes.isEmpty() || matchesAny(includes, name)) && !matchesAny(excludes, name);
    }

    private static boolean matchesAny(List<String> patterns, String name) {
        for (String pattern : patterns) {
            if (matches(pattern.split("\\*", -1), name)) {
                return true;
            }
        }
        return false;
    }

    /** Reports whether name consists of these parts, with anything between them. */
    private static boolean matches(String[] parts, String name) {
        if (parts.length == 1) {
            return name.equals(parts[0]);
        }
        int at = parts[0].length();
        for (int i = 1; i < parts.length - 1; i++) {
            at = name.indexOf(parts[i], at);
            if (at < 0) {
                return false;
            }
            at += parts[i].length();
        }
        String last = parts[parts.length - 1];
        return name.startsWith(parts[0]) && name.endsWith(last) && at <= name.length() - last.length();
    }
}
