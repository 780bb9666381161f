import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.reflect.*;
import java.nio.*;
import java.util.*;

/** Calls JNI functions through libprobe. The arguments are their names, in the table's order. */
public class Probe {
    static native long word(int f, long a, long b, long c, long d, long e, long g);
    static native long word(int f, Object a);
    static native long word(int f, long a, long b, int i, double d, long j, double e, Object o);
    static native Object object(int f, long a, long b, long c, long d);
    static native Object object(int f, long a, long b, int z, int y, int c, int s, double x, Object o);
    static native int integer(int f, long a, long b, long c, long d);
    static native boolean truth(int f, long a, long b);
    static native double real(int f, long a, long b, double x);
    static native float single(int f, long a, long b, float x);
    static native Throwable thrown(int f, long a, long b, long c, long d);
    static native Object churn(Object item, int count);
    static native Object hoard(int f, Object item, long method, int count);
    static native void fill(int f, Object item);
    static native void reverse(int[] array, int length);
    static native long callAt(long address, long a, long b, long c, long d);
    static native void describe(Throwable exception);
    static native int registered(int f);
    static native void missing(int[] a, String b);

    static class Inner {
        synchronized native long dígest_all(
            int a0, double a1, long a2, float a3, int b0, double b1, long b2, float b3,
            int c0, double c1, long c2, float c3, int d0, double d1, long d2, float d3,
            int e0, double e1, long e2, float e3, int f0, double f1, long f2, float f3,
            int g0, double g1, long g2, float g3);
    }

    interface Named { default String name() { return "default"; } }
    static class Base implements Named {
        static long counter = 5;
        static Object shared;
        byte small = -3;
        char letter = '\uffee';
        boolean flag;
        float ratio = 1.5f;
        double mass;
        Object next;
        Base() {}
        Base(long mass) { this.mass = mass; }
        String who() { return "base"; }
        double half(double x) { return x / 2; }
        static long mix(int i, double d, long j, float f, Object o) { return i + (long) d + j + (long) f + o.toString().length(); }
        static String show(boolean z, byte b, char c, short s, float f, Object o) { return z + " " + b + " " + (int) c + " " + s + " " + f + " " + o; }
        static void fail() { throw new IllegalStateException("from Java"); }
    }
    static class Derived extends Base {
        String who() { return "derived"; }
        public String name() { return "overridden"; }
    }

    static List<String> names;
    static final sun.misc.Unsafe U = unsafe();

    static sun.misc.Unsafe unsafe() {
        try {
            Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (sun.misc.Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int f(String name) { return 4 + names.indexOf(name); }
    static long g(Object o) { return word(f("NewGlobalRef"), o); }
    static long[] six(long[] a) { return Arrays.copyOf(a, 6); }
    static long w(String name, long... a) { a = six(a); return word(f(name), a[0], a[1], a[2], a[3], a[4], a[5]); }
    static int i(String name, long... a) { a = six(a); return integer(f(name), a[0], a[1], a[2], a[3]); }
    static Object o(String name, long... a) { a = six(a); return object(f(name), a[0], a[1], a[2], a[3]); }
    static Throwable t(String name, long... a) { a = six(a); return thrown(f(name), a[0], a[1], a[2], a[3]); }
    static boolean z(String name, long... a) { a = six(a); return truth(f(name), a[0], a[1]); }
    static void say(Object... items) { System.out.println(Arrays.deepToString(items)); }

    static long words(long... values) {
        long address = U.allocateMemory(8L * values.length);
        for (int n = 0; n < values.length; n++) U.putLong(address + 8L * n, values[n]);
        return address;
    }

    static long bytes(byte[] data) {
        long address = U.allocateMemory(data.length + 1);
        for (int n = 0; n <= data.length; n++) U.putByte(address + n, n < data.length ? data[n] : 0);
        return address;
    }

    static long c(String text) { return bytes(text.getBytes(java.nio.charset.StandardCharsets.UTF_8)); }

    static String hex(long address, int size) {
        byte[] data = new byte[size];
        for (int n = 0; n < size; n++) data[n] = U.getByte(address + n);
        return HexFormat.of().formatHex(data);
    }

    static long id(String getter, Class<?> cls, String name, String descriptor) {
        return w(getter, g(cls), c(name), c(descriptor));
    }

    static void classes() throws Exception {
        say(i("GetVersion"), o("FindClass", c("Probe$Base")), o("FindClass", c("[[I")), t("FindClass", c("no/Such")));
        say(o("GetSuperclass", g(Derived.class)), o("GetSuperclass", g(Named.class)), o("GetObjectClass", g("x")));
        say(z("IsAssignableFrom", g(Derived.class), g(Named.class)), z("IsAssignableFrom", g(Base.class), g(Derived.class)));
        say(z("IsInstanceOf", 0, g(Base.class)), z("IsInstanceOf", g("x"), g(Base.class)), o("GetModule", g(String.class)));
        say(t("GetMethodID", g(Base.class), c("nope"), c("()V")), t("GetStaticMethodID", g(Base.class), c("nope"), c("()V")));
        say(t("GetFieldID", g(Base.class), c("nope"), c("I")), t("GetStaticFieldID", g(Base.class), c("nope"), c("I")));
        say(t("AllocObject", g(Named.class)), ((Base) o("AllocObject", g(Base.class))).small);
        Method who = Base.class.getDeclaredMethod("who");
        Field mass = Base.class.getDeclaredField("mass");
        say(o("ToReflectedMethod", g(Base.class), w("FromReflectedMethod", g(who))), o("ToReflectedField", g(Derived.class), w("FromReflectedField", g(mass))));
        byte[] file = Probe.class.getResourceAsStream("Probe$Named.class").readAllBytes();
        ClassLoader loader = new ClassLoader(null) {};
        Class<?> again = (Class<?>) o("DefineClass", c("Probe$Named"), g(loader), bytes(file), file.length);
        say(t("DefineClass", c(""), g(new ClassLoader(null) {}), bytes(file), file.length));
        say(again.getName(), again.getClassLoader() == loader, z("IsVirtualThread", g(Thread.currentThread())));
        say(z("IsVirtualThread", g(Thread.ofVirtual().unstarted(() -> {}))), z("IsVirtualThread", 0), z("IsVirtualThread", g("x")));
    }

    static void fields() {
        Base base = new Derived();
        long it = g(base), cls = g(Base.class);
        say((byte) i("GetByteField", it, id("GetFieldID", Derived.class, "small", "B")), i("GetCharField", it, id("GetFieldID", Base.class, "letter", "C")) & 0xffff);
        long ratio = id("GetFieldID", Base.class, "ratio", "F"), mass = id("GetFieldID", Base.class, "mass", "D");
        say(single(f("GetFloatField"), it, ratio, 0));
        single(f("SetFloatField"), it, ratio, -2.25f);
        real(f("SetDoubleField"), it, mass, 1e100);
        w("SetBooleanField", it, id("GetFieldID", Base.class, "flag", "Z"), 1);
        w("SetObjectField", it, id("GetFieldID", Base.class, "next", "Ljava/lang/Object;"), g("next"));
        long counter = id("GetStaticFieldID", Derived.class, "counter", "J"), shared = id("GetStaticFieldID", Base.class, "shared", "Ljava/lang/Object;");
        w("SetStaticLongField", cls, counter, w("GetStaticLongField", cls, counter) << 40);
        w("SetStaticObjectField", cls, shared, g(List.of(1)));
        System.gc();
        say(base.ratio, real(f("GetDoubleField"), it, mass, 0), base.flag, base.next, Base.counter, o("GetStaticObjectField", cls, shared));
    }

    static void calls() {
        long it = g(new Derived()), cls = g(Base.class), who = id("GetMethodID", Base.class, "who", "()Ljava/lang/String;");
        say(o("CallObjectMethod", it, who), o("CallNonvirtualObjectMethod", it, cls, who), t("CallObjectMethod", 0, who));
        long name = id("GetMethodID", Named.class, "name", "()Ljava/lang/String;");
        say(o("CallObjectMethod", it, name), o("CallObjectMethod", g(new Base()), name));
        say(real(f("CallDoubleMethod"), it, id("GetMethodID", Base.class, "half", "(D)D"), 7));
        say(word(f("CallStaticLongMethod"), cls, id("GetStaticMethodID", Base.class, "mix", "(IDJFLjava/lang/Object;)J"), -1, 20.5, 1L << 40, 300.5, "four"));
        long show = id("GetStaticMethodID", Base.class, "show", "(ZBCSFLjava/lang/Object;)Ljava/lang/String;");
        say(object(f("CallStaticObjectMethod"), cls, show, 1, -2, 65000, -4, 0.25, "end"));
        long junk = 0x55550000_00000000L;
        say(o("CallStaticObjectMethodA", cls, show, words(junk | 0x100, junk | 0x1fe, junk | 0x1fde8, junk | 0x1fffc, junk | Float.floatToIntBits(0.25f), 0)));
        long onStack = words(48L | 176L << 32, words(1, -2, 65000, -4, Double.doubleToLongBits(0.25), g("list")), 0);
        say(o("CallStaticObjectMethodV", cls, show, onStack));
        say(((Base) o("NewObject", cls, id("GetMethodID", Base.class, "<init>", "(J)V"), 77)).mass);
        say(t("CallStaticVoidMethod", cls, id("GetStaticMethodID", Base.class, "fail", "()V")), t("Throw", g(new Error("given"))));
        try {
            w("ThrowNew", g(java.io.IOException.class), c("thrown \u00e9"));
        } catch (Exception e) {
            say(e, e.getStackTrace()[0]);
        }
        say(new Inner().dígest_all(1, 2, 3, 4, -5, 6, -7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28));
    }

    static void arraysAndStrings() {
        long[] longs = (long[]) o("NewLongArray", 3);
        long array = g(longs), buffer = words(7, 8, 9, 0, 0);
        w("SetLongArrayRegion", array, 1, 2, buffer);
        say(longs, i("GetArrayLength", array), t("GetLongArrayRegion", array, 2, 2, buffer), t("SetLongArrayRegion", array, 0, -1, buffer), t("NewIntArray", -1));
        long elements = w("GetLongArrayElements", array, 0);
        for (int mode = 1; mode <= 2; mode++) {
            U.putLong(elements, 40 + mode);
            w("ReleaseLongArrayElements", array, elements, mode);
        }
        int[] ints = {1, 2, 3, 4, 5};
        reverse(ints, ints.length);
        long strings = g(o("NewObjectArray", 2, g(String.class), g("both")));
        w("SetObjectArrayElement", strings, 1, g("second"));
        say(longs, ints, o("NewLocalRef", strings), t("SetObjectArrayElement", strings, 0, g(1)), t("GetObjectArrayElement", strings, 2));
        for (String text : List.of("", "plain", "caf\u00e9", "nul\0", "\u20ac\ud83d\ude00")) {
            long s = g(text), utf = w("GetStringUTFChars", s, 0), units = w("GetStringChars", s, 0);
            int size = i("GetStringUTFLength", s), length = i("GetStringLength", s);
            say(hex(utf, size + 1), hex(units, 2 * length), w("GetStringUTFLengthAsLong", s), text.equals(o("NewStringUTF", utf)), text.equals(o("NewString", units, length)));
            w("ReleaseStringUTFChars", s, utf);
            w("ReleaseStringChars", s, units);
            say(t("GetStringRegion", s, 1, 2, buffer), hex(buffer, 4), t("GetStringUTFRegion", s, 2, 1, buffer), hex(buffer, 4));
            say(t("GetStringUTFRegion", s, 1, 2, buffer), hex(buffer, 4), t("GetStringUTFRegion", s, 3, 1, buffer), hex(buffer, 3));
        }
        ByteBuffer direct = (ByteBuffer) o("NewDirectByteBuffer", buffer, 12);
        say(direct, w("GetDirectBufferAddress", g(direct)) == buffer, w("GetDirectBufferCapacity", g(direct)), w("GetDirectBufferCapacity", g(ByteBuffer.allocate(1))));
    }

    static void references() {
        Object kept = new Object();
        long strong = g(kept), weak = w("NewWeakGlobalRef", strong), doomed = word(f("NewWeakGlobalRef"), new int[9]);
        say(churn(kept, 2_000_000) == kept, hoard(f("CallObjectMethod"), new Base(), id("GetMethodID", Base.class, "who", "()Ljava/lang/String;"), 400_000));
        System.gc();
        say(z("IsSameObject", weak, strong), z("IsSameObject", doomed, 0), i("GetObjectRefType", strong), i("GetObjectRefType", weak), (int) word(f("GetObjectRefType"), kept));
        say(i("MonitorEnter", strong), Thread.holdsLock(kept), i("MonitorExit", strong), Thread.holdsLock(kept), t("MonitorExit", strong).getClass());
        w("DeleteWeakGlobalRef", weak);
        w("DeleteGlobalRef", strong);
    }

    static long symbol(String name) throws Exception {
        Class<?> loader = ClassLoader.class;
        long find = id("GetStaticMethodID", loader, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J");
        long found = w("CallStaticLongMethodA", g(loader), find, words(g(Probe.class.getClassLoader()), g(Probe.class), g(name), g(name)));
        Class<?> library = Class.forName("jdk.internal.loader.NativeLibrary");
        return found != 0 ? found : w("CallStaticLongMethod", g(library), id("GetStaticMethodID", library, "findEntry0", "(JLjava/lang/String;)J"), 0, g(name));
    }

    static Thread visitor;

    static void visit() {
        visitor = Thread.currentThread();
        System.gc();
        say(visitor.getName(), visitor.isDaemon(), visitor.getThreadGroup().getName(), o("FindClass", c("Probe")));
    }

    static void linking() throws Exception {
        long cls = g(Probe.class), function = symbol("Java_Probe_integer");
        say(i("RegisterNatives", cls, words(c("registered"), c("(I)I"), function), 1), registered(f("GetVersion")));
        say(t("RegisterNatives", cls, words(c("absent"), c("(I)I"), function), 1), t("RegisterNatives", cls, words(c("visit"), c("()V"), function), 1));
        w("UnregisterNatives", cls);
        for (Runnable call : List.<Runnable>of(() -> registered(0), () -> missing(null, null), () -> System.loadLibrary("absent"))) {
            try {
                call.run();
            } catch (UnsatisfiedLinkError e) {
                say(e.getMessage().split(":")[0]);
            }
        }
        long block = words(0, cls, id("GetStaticMethodID", Probe.class, "visit", "()V"), words(0x10008, c("visitor"), 0)), thread = words(0);
        w("GetJavaVM", block);
        callAt(symbol("pthread_create"), thread, 0, symbol("foreign_thread"), block);
        callAt(symbol("pthread_join"), U.getLong(thread), 0, 0, 0);
        say(visitor.getState());
    }

    static long key, javaVm;

    static void detachAtTheEnd() throws Exception {
        visitor = Thread.currentThread();
        callAt(symbol("pthread_setspecific"), key, javaVm, 0, 0);
    }

    /** A library's key has DetachCurrentThread as its destructor. */
    static void endingThread() throws Exception {
        long block = words(0, g(Base.class), id("GetStaticMethodID", Probe.class, "detachAtTheEnd", "()V")), place = words(0);
        w("GetJavaVM", block);
        javaVm = U.getLong(block);
        callAt(symbol("pthread_key_create"), place, U.getLong(U.getLong(javaVm) + 5 * 8), 0, 0);
        key = U.getLong(place);
        callAt(symbol("pthread_create"), place, 0, symbol("ending_thread"), block);
        callAt(symbol("pthread_join"), U.getLong(place), 0, 0, 0);
        say(visitor.getState());
        if (visitor.isAlive()) System.exit(1);
        synchronized (Base.class) { say("released"); }
    }

    interface Constants { int SIZE = 7; String NAME = "seven"; }
    static class User implements Constants {}
    static class Untouched { static final long VALUE = 1L << 40; static { say("initialised"); } }

    static void corners() throws Exception {
        say(o("FindClass", c("Ljava/lang/String;")), t("FindClass", c("java.lang.String")).getClass(), t("GetModule", g("x")));
        long user = g(User.class), size = id("GetStaticFieldID", User.class, "SIZE", "I");
        say(i("GetStaticIntField", user, size), o("GetStaticObjectField", user, id("GetStaticFieldID", User.class, "NAME", "Ljava/lang/String;")));
        say(o("ToReflectedField", user, size, 1), o("ToReflectedMethod", g(Base.class), id("GetMethodID", Base.class, "<init>", "(J)V")));
        Field value = Untouched.class.getDeclaredField("VALUE");
        say(U.getLong(U.staticFieldBase(value), U.staticFieldOffset(value)));
        say(t("MonitorEnter", 0), t("MonitorExit", 0), i("EnsureLocalCapacity", -1), i("PushLocalFrame", 1 << 20));
        say(t("RegisterNatives", g(Probe.class), words(c("registered"), c("(Ljava/lang/String)I"), 1), 1).getClass());
        var err = System.err;
        System.setErr(System.out);
        describe(new Error() { @Override public void printStackTrace() { say("described"); throw new IllegalStateException(); } });
        System.setErr(err);
        long age = id("GetStaticMethodID", Class.forName("sun.rmi.transport.GC"), "maxObjectInspectionAge", "()J");
        long milliseconds = w("CallStaticLongMethod", g(Class.forName("sun.rmi.transport.GC")), age);
        say(0 <= milliseconds && milliseconds < 86_400_000);
    }

    static byte[] withNatives(String name, String... methods) {
        return ClassFile.of().build(ClassDesc.ofInternalName(name), c -> {
            for (String method : methods) c.withMethod(method, MethodTypeDesc.ofDescriptor("()I"), 0x109, m -> {});
        });
    }

    static void definitions() throws Exception {
        long loader = g(Probe.class.getClassLoader());
        byte[] odd = withNatives("Odd", "1x", "4x"), intruder = withNatives("java/lang/Odd");
        say(t("DefineClass", 0, loader, 0, 0), t("DefineClass", 0, loader, bytes(intruder), intruder.length).getClass());
        Class<?> cls = (Class<?>) o("DefineClass", 0, loader, bytes(odd), odd.length);
        for (String name : List.of("1x", "4x")) say(t("CallStaticIntMethod", g(cls), id("GetStaticMethodID", cls, name, "()I")));
    }

    static abstract class Hidden { int SIZE = 1; static int count = 2; abstract void absent(); }
    static class Hider extends Hidden implements Constants { int count = 3; void absent() {} }
    static class Broken { static int value = Integer.parseInt("x"); }

    static void lookUps() {
        long it = g(new Hider()), cls = g(Hider.class);
        say(i("GetIntField", it, id("GetFieldID", Hider.class, "SIZE", "I")), i("GetStaticIntField", cls, id("GetStaticFieldID", Hider.class, "count", "I")));
        say(t("CallNonvirtualVoidMethod", it, g(Hidden.class), id("GetMethodID", Hidden.class, "absent", "()V")).getClass());
        say(t("NewObject", g(Hidden.class), id("GetMethodID", Hidden.class, "<init>", "()V")), t("GetFieldID", g(int[].class), c("length"), c("I")).getClass());
        say(t("GetFieldID", g(Broken.class), c("value"), c("I")), t("FindClass", c("Probe$Broken")), t("FindClass", c("")), t("FindClass", 0));
        for (Class<?> each : List.of(int.class, void.class, int[].class, Base[][].class, Object.class)) {
            say(((Module) o("GetModule", g(each))).getName(), o("GetSuperclass", g(each)), z("IsAssignableFrom", g(each), g(Object.class)), z("IsAssignableFrom", g(each), g(each)));
        }
        say(o("CallObjectMethod", g(new int[] {4}), id("GetMethodID", int[].class, "clone", "()Ljava/lang/Object;")));
        say(o("CallObjectMethod", g("text"), id("GetMethodID", Comparable.class, "toString", "()Ljava/lang/String;")));
        say(o("CallNonvirtualObjectMethod", g(new Derived()), g(Named.class), id("GetMethodID", Base.class, "name", "()Ljava/lang/String;")));
        say(t("GetStaticMethodID", g(ArrayList.class), c("of"), c("()Ljava/util/List;")), t("ThrowNew", g(Error.class), 0), o("NewString", 0, 0));
        say(t("NewDirectByteBuffer", 8, -1), t("NewDirectByteBuffer", 8, 1L << 31), w("GetDirectBufferCapacity", g(ByteBuffer.allocateDirect(8).asIntBuffer())));
    }

    static final java.util.concurrent.Semaphore ended = new java.util.concurrent.Semaphore(0);
    static Object revived;

    static void gone() { ended.release(); }
    static class Phoenix { @Override protected void finalize() { revived = this; gone(); } }
    public static class Owner { static { System.loadLibrary("brief"); } }

    static void collectUntilGone() throws Exception {
        do System.gc(); while (!ended.tryAcquire(200, java.util.concurrent.TimeUnit.MILLISECONDS));
    }

    static void loadBriefly() throws Exception {
        var place = Probe.class.getProtectionDomain().getCodeSource().getLocation();
        Class.forName("Probe$Owner", true, new java.net.URLClassLoader(new java.net.URL[] {place}, null));
    }

    /** A weak reference is as weak as a phantom one, and JNI_OnUnload finds the application's classes. */
    static void lifetimes() throws Exception {
        long weak = word(f("NewWeakGlobalRef"), new Phoenix());
        collectUntilGone();
        say(o("NewLocalRef", weak) == revived, i("GetObjectRefType", 0), w("NewGlobalRef", 0), w("NewWeakGlobalRef", 0));
        loadBriefly();
        collectUntilGone();
    }

    static void introduce() {
        Thread own = Thread.currentThread();
        say(own.getName().startsWith("Thread-"), own.getContextClassLoader(), own.getPriority());
    }

    static void invocation() throws Exception {
        long defaults = symbol("JNI_GetDefaultJavaVMInitArgs"), place = words(0);
        for (long version : new long[] {0x10008, 0x10003, 0x7f0000}) say((int) callAt(defaults, words(version, 0, 0), 0, 0, 0));
        say((int) callAt(symbol("JNI_CreateJavaVM"), words(0), words(0), words(0x10008, 0, 0), 0));
        long block = words(javaVm, g(Probe.class), id("GetStaticMethodID", Probe.class, "introduce", "()V"), words(0x7f0000, c("ignored"), 0));
        callAt(symbol("pthread_create"), place, 0, symbol("foreign_thread"), block);
        callAt(symbol("pthread_join"), U.getLong(place), 0, 0, 0);
    }

    public static void main(String[] args) throws Exception {
        names = List.of(args);
        System.loadLibrary("probe");
        if (Boolean.getBoolean("hoard")) {
            say(hoard(f("NewLocalRef"), "kept", 0, 1_000_000));
            hoard(f("NewLocalRef"), "kept", 0, 3_000_000);
        }
        if (Boolean.getBoolean("fill")) {
            for (String name : List.of("EnsureLocalCapacity", "PushLocalFrame")) {
                try { fill(f(name), name); } catch (OutOfMemoryError e) { say(e); }
            }
            return;
        }
        classes();
        fields();
        calls();
        arraysAndStrings();
        references();
        linking();
        endingThread();
        corners();
        definitions();
        lookUps();
        lifetimes();
        invocation();
    }
}
