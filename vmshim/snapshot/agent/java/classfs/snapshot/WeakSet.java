package classfs.snapshot;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** This set compares by identity and keeps nothing alive. It calls no method of its members, which may be half made. */
final class WeakSet {
    private final Set<Member> members = new HashSet<>();
    private final ReferenceQueue<Object> gone = new ReferenceQueue<>();

    synchronized void add(Object object) {
        for (Reference<?> member; (member = gone.poll()) != null; ) {
            members.remove(member);
        }
        members.add(new Member(object, gone));
    }

    synchronized void remove(Object object) {
        members.remove(new Member(object, null));
    }

    synchronized boolean contains(Object object) {
        return members.contains(new Member(object, null));
    }

    synchronized List<Object> all() {
        List<Object> all = new ArrayList<>();
        for (Member member : members) {
            Object object = member.get();
            if (object != null) {
                all.add(object);
            }
        }
        return all;
    }

    private static final class Member extends WeakReference<Object> {
        private final int hash;

        Member(Object object, ReferenceQueue<Object> queue) {
            super(object, queue);
            hash = System.identityHashCode(object);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            return other == this || get() != null && get() == ((Member) other).get();
        }
    }
}
