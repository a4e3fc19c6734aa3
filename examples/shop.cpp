// A server in small, with the usual faults: a cache and a list of sessions that only grow, receipts that are lost, and
// one double free. It writes shop-0.snapshot to shop-7.snapshot as it goes:
//
//   backtrack run -- build/examples/shop
//   backtrack diff --html growth.html shop-*.snapshot
#include <backtrack/runtime.h>

#include <chrono>
#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

struct Product {
  std::string page;
  std::vector<char> thumbnail;
};

struct Session {
  std::string token;
  std::vector<int> basket;
};

struct Receipt {
  std::string text;
};

struct Shop {
  std::vector<char> catalogue;
  std::map<int, std::unique_ptr<Product>> cache;
  std::list<Session> sessions;
};

Shop* shop;

std::string render_page(int product) { return std::string(3000 + product % 500, 'p'); }
std::vector<char> scale_image(int product) { return std::vector<char>(6000 + product % 900); }

std::unique_ptr<Product> load_product(int number) {
  auto product = std::make_unique<Product>();
  product->page = render_page(number);
  product->thumbnail = scale_image(number);
  return product;
}

void show_product(int number) {
  std::unique_ptr<Product>& cached = shop->cache[number];
  if (!cached) cached = load_product(number);
}

std::string make_token() { return std::string(900, 't'); }
void restore_basket(Session& session) { session.basket.resize(400); }

void log_in() {
  Session& session = shop->sessions.emplace_back();
  session.token = make_token();
  restore_basket(session);
}

void print_receipt() {
  Receipt* receipt = new Receipt;
  receipt->text.assign(2400, 'r');
}

void check_out() { print_receipt(); }

void handle_request(int number) {
  show_product(std::rand() % 1500);
  if (number % 2 == 0) log_in();
  if (number % 5 == 0) check_out();
}

void open_shop() {
  shop = new Shop;
  shop->catalogue.resize(4 << 20);
  void* settings = std::malloc(120);
  std::free(settings);
  std::free(settings);
}

int main() {
  open_shop();
  for (int round = 0; round < 8; ++round) {
    backtrack_snapshot(("shop-" + std::to_string(round) + ".snapshot").c_str());
    for (int request = 0; request < 400; ++request) handle_request(request);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}
