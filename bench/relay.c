/* A loopback TCP relay that imitates a long link. Prints its port, then runs until killed. */
#include <arpa/inet.h>
#include <errno.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 256,
    /* The link carries slices of this length, so connections share it fairly with few wake-ups. */
    SLICE_US = 2000,
    MIN_SLICE_BYTES = 1500,
    MAX_SLICE_BYTES = 256 * 1024,
    /* How much may wait for the link. Less would leave it idle whenever the relay wakes late. */
    BACKLOG_US = 8000,
    DEFAULT_WINDOW_BYTES = 64 * 1024 * 1024,
};
enum { CLIENT, SERVER, SIDES };

/* Bytes on their way. An empty slice is the end of the stream. */
typedef struct {
    gint64 due_us;
    size_t size;
    size_t written;
    char bytes[];
} Slice;

/* One socket, and the bytes that it has sent. */
typedef struct {
    int fd;
    gint64 opens_us; /* when this side's part of the TCP handshake is over */
    GQueue travelling;
    GQueue unacknowledged;
    size_t window_used;
    bool ended;
} Side;

typedef struct {
    Side sides[SIDES];
} Connection;

typedef struct {
    int target_port;
    gint64 one_way_us;
    double bytes_per_us;
    size_t window_bytes;
    gint64 link_free_us[SIDES];
    GPtrArray *connections;
    gint64 now_us;
    gint64 wake_us;
} Relay;

static struct sockaddr_in loopback_address(int port) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static void socket_disable_delay(int fd) {
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

/* Whether `time_us` has come. If not, the relay wakes when it does. */
static bool relay_reached(Relay *self, gint64 time_us) {
    if (time_us <= self->now_us) {
        return true;
    }
    self->wake_us = MIN(self->wake_us, time_us);
    return false;
}

static Slice *relay_due_slice(Relay *self, GQueue *queue) {
    Slice *first = g_queue_peek_head(queue);
    return first && relay_reached(self, first->due_us) ? first : NULL;
}

/* Puts one slice on the link. A reset counts as the end, so that earlier bytes still arrive. */
static void relay_receive(Relay *self, Side *from, gint64 *link_free_us) {
    size_t room = (size_t)CLAMP(self->bytes_per_us * SLICE_US, MIN_SLICE_BYTES, MAX_SLICE_BYTES);
    room = MIN(room, self->window_bytes - from->window_used);
    Slice *slice = g_malloc(sizeof *slice + room);
    ssize_t got = recv(from->fd, slice->bytes, room, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN) {
        g_free(slice);
        return;
    }
    size_t size = (size_t)MAX(got, 0);
    *link_free_us = MAX(*link_free_us, self->now_us) + (gint64)((double)size / self->bytes_per_us);
    slice = g_realloc(slice, sizeof *slice + size);
    slice->due_us = *link_free_us + self->one_way_us;
    slice->size = size;
    slice->written = 0;
    from->window_used += size;
    from->ended = size == 0;
    g_queue_push_tail(&from->travelling, slice);
}

/* Hands over what has arrived. Returns false if `to` has no room for all of it. */
static bool relay_deliver(Relay *self, Side *from, const Side *to) {
    for (Slice *slice; (slice = relay_due_slice(self, &from->travelling));) {
        if (slice->size == 0) {
            shutdown(to->fd, SHUT_WR);
        } else {
            ssize_t sent = send(to->fd, slice->bytes + slice->written, slice->size - slice->written,
                                MSG_DONTWAIT | MSG_NOSIGNAL);
            if (sent < 0 && errno != EAGAIN) {
                from->ended = true;
                g_queue_clear_full(&from->travelling, g_free);
                return true;
            }
            slice->written += (size_t)MAX(sent, 0);
            if (slice->written < slice->size) {
                return false;
            }
        }
        slice->due_us = self->now_us + self->one_way_us;
        g_queue_push_tail(&from->unacknowledged, g_queue_pop_head(&from->travelling));
    }
    return true;
}

static bool relay_may_receive(Relay *self, Side *from, gint64 link_free_us) {
    for (Slice *slice; (slice = relay_due_slice(self, &from->unacknowledged));) {
        from->window_used -= slice->size;
        g_free(g_queue_pop_head(&from->unacknowledged));
    }
    return !from->ended && from->window_used < self->window_bytes &&
           relay_reached(self, from->opens_us) && relay_reached(self, link_free_us - BACKLOG_US);
}

static bool relay_connect(const Relay *self, Side *server) {
    struct sockaddr_in address = loopback_address(self->target_port);
    server->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (server->fd < 0 || connect(server->fd, (struct sockaddr *)&address, sizeof address) < 0) {
        return false;
    }
    socket_disable_delay(server->fd);
    return true;
}

/* Does what is due and says in `polls` what to wait for. Returns false once it is over. */
static bool relay_advance(Relay *self, Connection *connection, struct pollfd polls[SIDES]) {
    Side *sides = connection->sides;
    if (sides[SERVER].fd < 0 && relay_reached(self, sides[SERVER].opens_us) &&
        !relay_connect(self, &sides[SERVER])) {
        return false;
    }
    bool is_blocked[SIDES];
    bool is_alive = false;
    for (int side = 0; side < SIDES; side++) {
        is_blocked[!side] = !relay_deliver(self, &sides[side], &sides[!side]);
        is_alive |= !sides[side].ended || !g_queue_is_empty(&sides[side].travelling);
    }
    for (int side = 0; side < SIDES; side++) {
        bool may_receive = relay_may_receive(self, &sides[side], self->link_free_us[side]);
        short events = (short)((may_receive ? POLLIN : 0) | (is_blocked[side] ? POLLOUT : 0));
        polls[side] = (struct pollfd){.fd = events ? sides[side].fd : -1, .events = events};
    }
    return is_alive;
}

static void relay_accept(Relay *self, int listener) {
    int fd = accept(listener, NULL, NULL);
    if (fd < 0) {
        return;
    }
    socket_disable_delay(fd);
    Connection *connection = g_new0(Connection, 1);
    connection->sides[CLIENT] = (Side){.fd = fd, .opens_us = self->now_us + 2 * self->one_way_us};
    connection->sides[SERVER] = (Side){.fd = -1, .opens_us = self->now_us + 3 * self->one_way_us};
    g_ptr_array_add(self->connections, connection);
}

static void connection_free(void *pointer) {
    Connection *self = pointer;
    for (Side *side = self->sides; side < self->sides + SIDES; side++) {
        if (side->fd >= 0) {
            close(side->fd);
        }
        g_queue_clear_full(&side->travelling, g_free);
        g_queue_clear_full(&side->unacknowledged, g_free);
    }
    g_free(self);
}

static void relay_turn(Relay *self, int listener) {
    struct pollfd polls[MAX_CONNECTIONS * SIDES + 1];
    self->now_us = g_get_monotonic_time();
    self->wake_us = self->now_us + G_TIME_SPAN_HOUR;
    guint count = 0;
    while (count < self->connections->len) {
        if (relay_advance(self, self->connections->pdata[count], &polls[count * SIDES])) {
            count++;
        } else {
            g_ptr_array_remove_index(self->connections, count);
        }
    }
    struct pollfd *arrivals = &polls[count * SIDES];
    *arrivals = (struct pollfd){.fd = count < MAX_CONNECTIONS ? listener : -1, .events = POLLIN};

    gint64 wait_us = MAX(self->wake_us - g_get_monotonic_time(), 0);
    struct timespec timeout = {wait_us / G_USEC_PER_SEC, wait_us % G_USEC_PER_SEC * 1000};
    if (ppoll(polls, count * SIDES + 1, &timeout, NULL) <= 0) {
        return;
    }
    self->now_us = g_get_monotonic_time();
    for (guint i = 0; i < count * SIDES; i++) {
        if ((polls[i].events & POLLIN) && (polls[i].revents & ~POLLOUT)) {
            Connection *connection = self->connections->pdata[i / SIDES];
            relay_receive(self, &connection->sides[i % SIDES], &self->link_free_us[i % SIDES]);
        }
    }
    if (arrivals->revents) {
        relay_accept(self, listener);
    }
}

static int listen_on_free_port(void) {
    struct sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
        perror("relay: listening on loopback");
        exit(1);
    }
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return fd;
}

static guint64 parse_number(const char *text, guint64 least, guint64 most) {
    guint64 number = 0;
    GError *error = NULL;
    if (!g_ascii_string_to_unsigned(text, 10, least, most, &number, &error)) {
        fprintf(stderr, "relay: %s\n", error->message);
        exit(2);
    }
    return number;
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5) {
        fputs("usage: relay TARGET_PORT ROUND_TRIP_MS MEGABITS_PER_SECOND [WINDOW_BYTES]\n"
              "The bandwidth holds each way and is shared. Each connection has its own window.\n",
              stderr);
        return 2;
    }
    Relay relay = {
        .target_port = (int)parse_number(argv[1], 1, G_MAXUINT16),
        .one_way_us = (gint64)parse_number(argv[2], 0, 60000) * 1000 / 2,
        .bytes_per_us = (double)parse_number(argv[3], 1, 1000000) / 8,
        .window_bytes = argc == 5 ? parse_number(argv[4], 1, G_MAXINT32) : DEFAULT_WINDOW_BYTES,
        .connections = g_ptr_array_new_with_free_func(connection_free),
    };
    int listener = listen_on_free_port();
    for (;;) {
        relay_turn(&relay, listener);
    }
}
