export default function overviewView() {
  return { page: [] };
}
