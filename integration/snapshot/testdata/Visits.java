import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;

/** This servlet counts a client's visits to /count in a session, which /logout ends. */
@WebServlet("/*")
public class Visits extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (request.getPathInfo().equals("/count")) {
            HttpSession session = request.getSession();
            session.setAttribute("visits", session.isNew() ? 1 : (int) session.getAttribute("visits") + 1);
            response.getWriter().print(session.getAttribute("visits"));
            return;
        }
        if (request.getPathInfo().equals("/logout")) {
            request.getSession().invalidate();
        }
        response.getWriter().print("ok");
    }
}
