import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** Prints two free loopback ports: one for the broker and one for its controller. */
public final class FreePorts {
    public static void main(String[] arguments) throws IOException {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        try (ServerSocket broker = new ServerSocket(0, 1, loopback);
                ServerSocket controller = new ServerSocket(0, 1, loopback)) {
            System.out.println(broker.getLocalPort() + " " + controller.getLocalPort());
        }
    }
}
