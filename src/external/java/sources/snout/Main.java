package snout;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.net.URL;
import java.net.URLClassLoader;

/**
 * Serves each pair of pipes on a thread with a class loader of its own. Functions are written for Hadoop, where a task
 * has the JVM to itself, so their static fields must not be shared between threads.
 */
public final class Main implements Runnable {
    private final String[] classPath;
    private final String[] pipes;

    private Main(String[] classPath, String[] pipes) {
        this.classPath = classPath;
        this.pipes = pipes;
    }

    /** Takes the class path, and then `IN,OUT` file descriptors for each worker. */
    public static void main(String[] arguments) {
        for (int index = 1; index < arguments.length; index++) {
            new Thread(null, new Main(arguments[0].split(File.pathSeparator), arguments[index].split(",")), "worker",
                    64 << 20)
                    .start();
        }
    }

    @Override
    public void run() {
        try (PushbackInputStream in = new PushbackInputStream(new FileInputStream("/dev/fd/" + pipes[0]));
                OutputStream out = new FileOutputStream("/dev/fd/" + pipes[1])) {
            // A worker that is never asked loads nothing.
            in.unread(in.read());
            URL[] urls = new URL[classPath.length];
            for (int index = 0; index < urls.length; index++) {
                urls[index] = new File(classPath[index]).toURI().toURL();
            }
            ClassLoader loader = new URLClassLoader(urls, ClassLoader.getSystemClassLoader().getParent());
            Thread.currentThread().setContextClassLoader(loader);
            loader.loadClass("snout.Host")
                    .getMethod("serve", InputStream.class, OutputStream.class)
                    .invoke(null, in, out);
        } catch (IOException | ReflectiveOperationException failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
