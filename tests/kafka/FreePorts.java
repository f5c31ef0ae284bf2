import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** Prints three free loopback ports: the broker's, its controller's and one for TLS. */
public final class FreePorts {
    public static void main(String[] arguments) throws IOException {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        try (ServerSocket broker = new ServerSocket(0, 1, loopback);
                ServerSocket controller = new ServerSocket(0, 1, loopback);
                ServerSocket secure = new ServerSocket(0, 1, loopback)) {
            System.out.println(broker.getLocalPort() + " " + controller.getLocalPort() + " "
                    + secure.getLocalPort());
        }
    }
}
